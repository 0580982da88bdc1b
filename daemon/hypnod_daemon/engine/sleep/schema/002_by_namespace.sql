CREATE INDEX sleep_changes_by_namespace ON sleep_changes (namespace);
