"""Redis streams: publishing, consuming, receipts and dead letters."""
