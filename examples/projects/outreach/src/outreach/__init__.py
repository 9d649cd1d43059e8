"""An assistant that researches a subject, drafts emails about it, and sends those that a person approves."""
