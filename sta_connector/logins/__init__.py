"""Who may enter the admin: lock-out after wrong passwords, and a one-time code after the right one."""
