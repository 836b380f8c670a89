"""Building the best combination of encoders, part by part, with the probe as the judge."""
