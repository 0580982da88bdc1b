"""The `hypnoctl` command. It uses nothing but the public client."""
