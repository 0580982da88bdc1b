CREATE INDEX memory_versions_by_session ON memory_versions (namespace, session, memory)
WHERE session != '';
CREATE INDEX memories_permanent ON memories (namespace)
WHERE kind IN ('decision', 'mistake', 'convention');
