"""What a sweep of training settings found."""
