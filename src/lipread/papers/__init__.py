"""The two papers' own systems. Nothing else imports them. Needs the `train` extra."""
