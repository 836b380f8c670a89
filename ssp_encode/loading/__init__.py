"""Finding files, and pairing what they hold into chains."""
