"""Grade a class's submissions, and make the handout that it starts from."""
