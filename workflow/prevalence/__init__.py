"""How common each label is, from a detector's scores and people's labels on a random sample."""
