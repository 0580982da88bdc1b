"""The SQLite file: connections, the writer, migrations, the event log and backups."""
