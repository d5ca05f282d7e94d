"""The schema, as named steps. A released step never changes: add another.

Times are BIGINT microseconds since the epoch. There are no foreign keys, because DuckDB raises
false violations on updates, and few indexes, because they slow bulk inserts and block ALTER.
"""

MIGRATIONS: dict[str, str] = {
    "requests": """
        -- The replies to writes, so that a call repeated after a crash is not applied twice.
        CREATE TABLE requests (id VARCHAR, made_at BIGINT, reply VARCHAR);
    """,
    "history": """
        -- Text that git may not have: versions of files that were saved but not committed.
        CREATE TABLE texts (blob VARCHAR, path VARCHAR, kept_at BIGINT, compressed BLOB);
        CREATE INDEX texts_by_blob ON texts (blob);

        CREATE TABLE episodes (
            seq INTEGER, id VARCHAR, source_type VARCHAR, reference_time BIGINT, committed_at BIGINT,
            actor_kind VARCHAR, actor_name VARCHAR, commit VARCHAR, parents VARCHAR,
            summary VARCHAR, message VARCHAR
        );
        -- One row for each episode whose changes are known. `preview` is what lists show, as JSON.
        CREATE TABLE digests (
            episode INTEGER, added INTEGER, removed INTEGER, modified INTEGER, files INTEGER,
            bulk BOOLEAN, preview VARCHAR
        );
        -- `parent` numbers the parent commit that a row compares with, from 0.
        CREATE TABLE file_changes (
            episode INTEGER, parent TINYINT, path VARCHAR, old_blob VARCHAR, new_blob VARCHAR
        );
        CREATE INDEX file_changes_by_path ON file_changes (path);
        -- `kinds` has a bit for each kind of change. A row that is not `reported` only links names.
        CREATE TABLE changes (
            episode INTEGER, parent TINYINT, symbol VARCHAR, path VARCHAR, name VARCHAR, kind VARCHAR,
            line INTEGER, kinds SMALLINT, previous VARCHAR, reported BOOLEAN
        );
        CREATE INDEX changes_by_symbol ON changes (symbol);

        CREATE TABLE worktrees (
            number INTEGER, key VARCHAR, head VARCHAR, branch VARCHAR,
            first_head VARCHAR, first_seen BIGINT, has_past BOOLEAN
        );
        -- Where the last recorded state of a worktree differs from its head. NULL is a deleted file.
        CREATE TABLE overlays (worktree INTEGER, path VARCHAR, blob VARCHAR);
        CREATE TABLE arrivals (worktree INTEGER, episode INTEGER, arrived_at BIGINT, branch VARCHAR);
        CREATE TABLE facts (name VARCHAR, value VARCHAR);
    """,
    "transcripts": """
        -- How far each agent's log has been read, as JSON, and a digest of each turn that was returned.
        CREATE TABLE transcript_cursors (log VARCHAR, state VARCHAR);
        CREATE TABLE transcript_turns (digest BIGINT);
    """,
    "fleet": """
        -- A log of live work, credit and open escalations, as JSON. The last value of a key counts.
        CREATE TABLE fleet_state (seq BIGINT, name VARCHAR, key VARCHAR, value VARCHAR);
        CREATE TABLE fleet_escalations (id VARCHAR, dispute VARCHAR);
        -- `symbols` holds the ids that an entry touches, each between line feeds.
        CREATE TABLE fleet_trail (
            seq BIGINT, id VARCHAR, kind VARCHAR, time BIGINT, agent VARCHAR, branch VARCHAR,
            conflict_class VARCHAR, symbols VARCHAR, episode VARCHAR
        );
    """,
    "notes": """
        -- The code that a hand-written anchor was first seen with, as JSON, until its file records that.
        CREATE TABLE note_baselines (anchor VARCHAR, version VARCHAR);
        -- Half-precision floats, in hexadecimal.
        CREATE TABLE note_vectors (text_hash VARCHAR, vector VARCHAR);
        CREATE TABLE briefings (session VARCHAR, request VARCHAR, given_at BIGINT);
    """,
    "hooks": """
        -- What each conversation has been told, and up to when each host has had a worktree's changes.
        CREATE TABLE hook_told (conversation VARCHAR, subject VARCHAR, told_at BIGINT);
        CREATE TABLE hook_looks (host VARCHAR, worktree VARCHAR, until VARCHAR);
    """,
    "gaps": """
        -- What an episode's changes leave out: a `path` whose `blob` the clone lacked, files that matched the
        -- patterns in `excluded` (as JSON), or with neither, the whole commit.
        CREATE TABLE gaps (episode INTEGER, path VARCHAR, blob VARCHAR, excluded VARCHAR);
    """,
    "listings": """
        -- What commits were first listed with, kept when a later release digests them again.
        CREATE TABLE listed_digests AS FROM digests LIMIT 0;
        CREATE TABLE listed_changes AS FROM changes LIMIT 0;
        CREATE TABLE listed_schemes (episode INTEGER, scheme INTEGER);
    """,
    "credit": """
        -- Who gave a symbol which content: `history/credit/model.py`. A row refers to nothing else here.
        CREATE TABLE credits (
            symbol VARCHAR, scheme INTEGER, aspect VARCHAR, before VARCHAR, after VARCHAR, edit VARCHAR,
            kind VARCHAR, name VARCHAR, host VARCHAR, source_ref VARCHAR, base VARCHAR, time BIGINT
        );
        -- The tool calls behind credits, as JSON, and the ref of each one's turn once that is known.
        CREATE TABLE credit_calls (ref VARCHAR, turn VARCHAR, time BIGINT, call VARCHAR);

        -- Earlier saves, until their code has been read. Those with no actor go to whoever claimed
        -- their `symbols` with `fleet_record_episode` within the hour. 128 is a change of format alone.
        CREATE TABLE credit_backlog AS
        WITH saves AS (FROM episodes WHERE source_type = 'working_tree'), claims AS (
            SELECT seq AS entry, agent, time, unnest(string_split(symbols, chr(10))) AS symbol
            FROM fleet_trail WHERE kind = 'edit'
        ), claimed AS (
            SELECT seq, actor_kind, agent, reference_time, time, symbol
            FROM claims JOIN changes USING (symbol) JOIN saves ON seq = episode
            WHERE kinds != 128 AND reference_time BETWEEN time - 3600000000 AND time
            QUALIFY row_number() OVER (PARTITION BY entry, symbol ORDER BY seq DESC) = 1
        )
        SELECT seq AS episode, actor_kind AS kind, actor_name AS name, reference_time AS time,
            NULL::BIGINT AS claimed_at, NULL::VARCHAR[] AS symbols
        FROM saves WHERE actor_kind != 'unknown'
        UNION ALL
        SELECT seq,
            if(agent IN (SELECT actor_name FROM episodes WHERE actor_kind = 'person'), 'person', 'agent'),
            agent, reference_time, time, list(symbol)
        FROM claimed WHERE actor_kind = 'unknown' GROUP BY seq, agent, reference_time, time;
    """,
}

SCHEMA_VERSION = len(MIGRATIONS)
