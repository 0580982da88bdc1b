-- One int8 vector for each sentence that the document's corpus picks, from the same model.
ALTER TABLE documents ADD COLUMN sentences BLOB;

-- The documents up to these marks were made by earlier rules. See upgrade.py.
REPLACE INTO meta SELECT 'old_keywords_up_to', id FROM documents ORDER BY id DESC LIMIT 1;
REPLACE INTO meta SELECT 'old_sentences_up_to', id FROM documents ORDER BY id DESC LIMIT 1;
