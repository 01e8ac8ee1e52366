"""The admin's home page. To add a block to it from another app, see `blocks`."""
