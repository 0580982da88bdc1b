CREATE INDEX memory_versions_by_section ON memory_versions (namespace, section) WHERE section != '';
