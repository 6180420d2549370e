"""The coordinates in which NUTS sees the models' parts."""
