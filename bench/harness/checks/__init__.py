"""The checks that need no GPU. They measure none, and are what predicts one."""
