CREATE INDEX message_payloads_by_namespace ON message_payloads (namespace);
