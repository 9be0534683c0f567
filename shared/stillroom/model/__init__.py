"""Messages, memories, jobs and API shapes. No I/O."""
