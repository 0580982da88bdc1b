"""The services that run the daemon itself: status, backups, export, jobs, sleep and sharing."""
