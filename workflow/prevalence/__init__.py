"""How common each label is, from people's labels on a random sample and any detector's scores."""
