"""The main job with no set-up and no account."""
