"""Runs a made-up feed through real processes while it breaks them."""
