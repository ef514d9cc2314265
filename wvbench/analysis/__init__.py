"""What is concluded from results and vectors."""
