"""The same data in less space. It rewrites `verdicts`, `standings` and `clusters`."""

from alembic import op

revision = "012"
down_revision = "011"

BANDS = range(6)


def _band_key(band: int) -> str:
    """Eight bytes of the signature, the lowest first, if the cluster was the first to have them."""
    digits = f"encode(substr(signature, {8 * band + 1}, 8), 'hex')"
    turned = rf"regexp_replace({digits}, '{'(..)' * 8}', '\8\7\6\5\4\3\2\1')"
    return f"""key{band} = (SELECT key FROM cluster_keys
        WHERE key = ('x' || {turned})::bit(64)::bigint AND cluster = id)"""


CLUSTERS = rf"""
-- A key belongs to the first cluster that has it, and is null in the others.
ALTER TABLE clusters {", ".join(f"ADD key{band} bigint" for band in BANDS)};
UPDATE clusters SET {", ".join(map(_band_key, BANDS))};
-- The lowest byte of each of its hashes.
ALTER TABLE clusters ALTER signature TYPE bytea USING
    decode(regexp_replace(encode(signature, 'hex'), '(..).{{6}}', '\1', 'g'), 'hex');
{"".join(f"CREATE INDEX clusters_by_key{band} ON clusters (key{band});" for band in BANDS)}
DROP TABLE cluster_keys;
"""

CHANGES = r"""
-- Each post's latest change is numbered in its own row, unless the post is gone.
CREATE SEQUENCE change_positions;
SELECT setval('change_positions', max(position)) FROM verdict_changes;
ALTER TABLE standings ADD position bigint, ALTER searchable DROP NOT NULL;
DROP INDEX standings_in_queue;
UPDATE standings SET
    position = coalesce((SELECT position FROM verdict_changes WHERE post_id = standings.post_id),
                        nextval('change_positions')),
    -- Null if a search can read the post's own text.
    searchable = nullif(searchable, (
        SELECT translate(lower(text COLLATE "C"), '，：；！？（）～', ',:;!?()~') || E'\n'
        FROM posts WHERE id = post_id));
ALTER TABLE standings
    ALTER position SET NOT NULL, ALTER position SET DEFAULT nextval('change_positions'),
    ALTER position TYPE bigint USING position + 0;  -- Rewrites it without the dead rows.
CREATE INDEX standings_by_position ON standings (position);

CREATE TABLE removed_posts (
    post_id text COLLATE "C" PRIMARY KEY,
    position bigint NOT NULL UNIQUE DEFAULT nextval('change_positions')
);
INSERT INTO removed_posts SELECT post_id, position FROM verdict_changes WHERE decision IS NULL;
DROP TABLE verdict_changes;

-- An empty array takes 13 bytes, and a null none.
ALTER TABLE verdicts
    ALTER used TYPE text USING array_to_string(used, ' '),
    ALTER notes DROP NOT NULL,
    ALTER notes TYPE text[] USING nullif(notes, '{}');
ALTER TABLE posts ALTER notes DROP NOT NULL, ALTER notes DROP DEFAULT, RESET (fillfactor);

-- Either all of a thread's comments are in the two indexes, or none. A short one is read whole.
ALTER TABLE comments ADD is_indexed boolean NOT NULL DEFAULT true;
ALTER TABLE comments ALTER is_indexed DROP DEFAULT;
DROP INDEX comments_by_time, comments_by_rank;
CREATE INDEX comments_by_time ON comments (post_id, created_at, rank)
    WHERE is_indexed AND text IS NOT NULL;
CREATE INDEX comments_by_rank ON comments (post_id, rank) WHERE is_indexed AND text IS NOT NULL;

-- Every revision leaves a dead row in these, and by default a fifth of a table may be dead.
ALTER TABLE posts SET (autovacuum_vacuum_scale_factor = 0.05);
ALTER TABLE standings SET (autovacuum_vacuum_scale_factor = 0.05);
ALTER TABLE attention_maps SET (autovacuum_vacuum_scale_factor = 0.05);
"""


def upgrade() -> None:
    for statements in CLUSTERS, CHANGES:
        op.get_bind().exec_driver_sql(statements)
