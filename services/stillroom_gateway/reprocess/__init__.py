"""Leads a run of `stillroom reprocess`, whose steps the extraction worker takes."""
