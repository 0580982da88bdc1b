CREATE INDEX q_values_by_namespace ON q_values (namespace);
CREATE INDEX pattern_records_by_namespace ON pattern_records (namespace);
