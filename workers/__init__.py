"""The work itself, with no Kafka in it: records, images, OCR, scoring and the store."""
