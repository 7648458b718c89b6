-- One table of votes, for every platform and for models. A model is an annotator with an `origin`,
-- and a number below 0, so that it takes no pseudonym. Its name stands for one set of `settings`.
ALTER TABLE annotators ADD COLUMN origin TEXT;    -- endpoint, detector or import
ALTER TABLE annotators ADD COLUMN settings TEXT;  -- JSON
INSERT INTO annotators (number, name, origin, settings)
SELECT -rowid, name, origin, settings FROM model_annotators WHERE true
ON CONFLICT (name) DO UPDATE SET origin = excluded.origin, settings = excluded.settings;

-- One model's part in one round.
CREATE TABLE model_runs (
    id INTEGER PRIMARY KEY,
    round INTEGER NOT NULL REFERENCES rounds,
    model TEXT NOT NULL REFERENCES annotators (name),
    source TEXT NOT NULL,   -- the latest address or file that its answers came from
    guideline INTEGER REFERENCES guidelines,
    prompts TEXT NOT NULL,  -- JSON: by question, the instructions around the guideline
    at TEXT NOT NULL,
    UNIQUE (round, model)
);
INSERT INTO model_runs
SELECT id, round, (SELECT name FROM annotators WHERE name = model), source, guideline, prompts, at
FROM sittings;

-- The gold that a prompt shows with its answers.
CREATE TABLE new_examples (
    run INTEGER NOT NULL REFERENCES model_runs ON DELETE CASCADE,
    post TEXT NOT NULL REFERENCES posts (id)
);
INSERT INTO new_examples SELECT sitting, post FROM model_examples ORDER BY rowid;

-- One post put before one annotator. People see the key and the masked text, nothing else.
CREATE TABLE new_tasks (
    number INTEGER PRIMARY KEY,  -- the order in which the person sees them
    key TEXT NOT NULL UNIQUE,
    round INTEGER NOT NULL REFERENCES rounds,
    post TEXT NOT NULL REFERENCES posts (id),
    annotator TEXT NOT NULL REFERENCES annotators (name),
    role TEXT NOT NULL CHECK (role IN ('vote', 'gold', 'ruling', 'model')),
    batch INTEGER,               -- which push gave it out, and so which workbook holds it
    pushed_at TEXT,
    withdrawn_at TEXT,           -- the person left before answering
    starts_at TEXT,              -- an expert's first question, if the earlier ones are settled
    with_context INTEGER NOT NULL DEFAULT 0,
    answered INTEGER NOT NULL DEFAULT 0,  -- kept by a trigger, so that queues read no votes
    UNIQUE (round, post, annotator, role)
);
INSERT INTO new_tasks SELECT *, 0 FROM tasks;
INSERT INTO new_tasks (key, round, post, annotator, role)
SELECT 'k' || lower(hex(randomblob(7))), round, post, model, 'model'
FROM model_votes JOIN model_runs ON model_runs.id = sitting
GROUP BY sitting, post ORDER BY min(model_votes.id);

-- Appended only. annotate/votes.py says which rows count for what.
CREATE TABLE new_votes (
    id INTEGER PRIMARY KEY AUTOINCREMENT,  -- releases name the last that they counted
    task INTEGER NOT NULL REFERENCES new_tasks,
    question TEXT NOT NULL,
    answer TEXT NOT NULL,  -- as it was given, or 'skip', or empty for a note or a failure
    relabellings INTEGER NOT NULL DEFAULT 0,  -- how many its question had had; later ones apply
    note TEXT NOT NULL DEFAULT '',
    guideline INTEGER REFERENCES guidelines,  -- unknown for votes gathered elsewhere
    at TEXT NOT NULL,                         -- when it was recorded
    delivery INTEGER REFERENCES deliveries,
    -- From the web page:
    submission TEXT,   -- the device's name for answers sent together, and perhaps sent again
    answered_at REAL,  -- when it was given, in Unix time
    seconds REAL,      -- how long the post was on the screen
    precedes INTEGER,  -- a vote that was given later, and arrived sooner
    held INTEGER NOT NULL DEFAULT 0,  -- a change that a closed round did not take
    -- From a model:
    failure TEXT,      -- why there is no answer
    served TEXT        -- the model that the server says it used
);
-- The last ids may have been erased, and must not be given again.
INSERT INTO sqlite_sequence SELECT 'new_votes', seq FROM sqlite_sequence WHERE name = 'votes';

-- What the page had acknowledged, a row for each time that a post was answered.
CREATE TEMPORARY TABLE submissions AS
SELECT min(id) AS id, task, submission, at, seconds, note FROM web_answers GROUP BY task, submission;
CREATE INDEX submissions_by_task ON submissions (task, id);

CREATE TEMPORARY TABLE page_votes AS
SELECT votes.* FROM votes JOIN deliveries ON deliveries.id = delivery
WHERE source LIKE 'The web page of %';
CREATE INDEX page_votes_by_task ON page_votes (task, question, id);

-- A pulled vote gets the time of the answer that it came from: the first such for a first vote,
-- and else the last before the pull. A round that has been closed gets none, and so keeps its
-- figures, which the ten-minute rule would change.
WITH origins AS (
    SELECT pulled.id, (
        SELECT iif(
            pulled.id = (
                SELECT min(id) FROM page_votes WHERE task = pulled.task AND question = pulled.question
            ),
            min(id), max(id)
        )
        FROM web_answers WHERE task = pulled.task AND question = pulled.question
            AND label = pulled.label AND at <= pulled.at
    ) AS origin
    FROM page_votes AS pulled
)
INSERT INTO new_votes (
    id, task, question, answer, relabellings, note, guideline, at, delivery,
    submission, seconds, answered_at
)
SELECT votes.id, votes.task, votes.question, coalesce(votes.given, votes.label),
    (SELECT count(*) FROM relabellings WHERE question = votes.question AND vote < votes.id),
    votes.note, guideline, votes.at, delivery, submission, seconds,
    iif(round IN (SELECT round FROM closings), NULL, strftime('%s', web_answers.at))
FROM votes JOIN tasks ON number = votes.task
LEFT JOIN origins ON origins.id = votes.id LEFT JOIN web_answers ON web_answers.id = origin
ORDER BY votes.id;

-- What was never pulled: all that came after a task's last pull, and its last answer if that differs.
CREATE TEMPORARY TABLE unpulled AS
SELECT *, 0 AS held, NULL AS precedes FROM submissions AS sent
WHERE at > (SELECT coalesce(max(at), '') FROM page_votes WHERE task = sent.task)
    AND EXISTS (
        SELECT 1 FROM web_answers WHERE task = sent.task AND label IS NOT (
            SELECT label FROM votes WHERE task = sent.task AND question = web_answers.question
            ORDER BY id DESC
        )
    )
    OR id = (SELECT max(id) FROM submissions WHERE task = sent.task) AND (
        EXISTS (
            SELECT 1 FROM web_answers
            WHERE task = sent.task AND submission = sent.submission AND label IS NOT (
                SELECT label FROM page_votes
                WHERE task = sent.task AND question = web_answers.question ORDER BY id DESC
            )
        )
        OR note != '' AND note NOT IN (SELECT note FROM votes WHERE task = sent.task)
    );
UPDATE unpulled SET precedes = (
    SELECT min(id) FROM votes WHERE task = unpulled.task AND at > unpulled.at AND label != ''
        AND id NOT IN (SELECT id FROM page_votes WHERE task = unpulled.task)
);
UPDATE unpulled SET held = 1 WHERE precedes IS NULL AND EXISTS (
    SELECT 1 FROM tasks JOIN rounds ON rounds.number = round JOIN web_answers ON task = tasks.number
    WHERE task = unpulled.task AND submission = unpulled.submission AND closed_at NOT NULL
        AND label != (
            SELECT nullif(label, '') FROM votes
            WHERE task = unpulled.task AND question = web_answers.question ORDER BY id DESC
        )
        AND EXISTS (
            SELECT 1 FROM standing_decisions
            WHERE post = tasks.post AND question = web_answers.question AND round = tasks.round
        )
);

CREATE TEMPORARY TABLE page_deliveries AS
SELECT name, number + (SELECT max(id) FROM deliveries) AS id FROM annotators
WHERE name IN (SELECT annotator FROM tasks WHERE number IN (SELECT task FROM unpulled));
INSERT INTO deliveries SELECT id, 'The web page of ' || name FROM page_deliveries;

-- A question that the new answers no longer lead to is taken back, as a skip.
WITH answers AS (
    SELECT unpulled.id AS sent, web_answers.id AS place, question, label, given
    FROM unpulled JOIN web_answers USING (task, submission)
), earlier AS (
    SELECT unpulled.id AS sent, question FROM unpulled JOIN votes USING (task)
    WHERE label NOT IN ('', 'skip')
    UNION SELECT unpulled.id, question FROM unpulled JOIN web_answers USING (task)
    WHERE web_answers.id < unpulled.id AND label != 'skip'
), taken_back AS (
    SELECT * FROM earlier EXCEPT SELECT sent, question FROM answers
)
INSERT INTO new_votes (
    task, question, answer, relabellings, note, guideline, at, delivery,
    submission, answered_at, seconds, precedes, held
)
SELECT task, question, coalesce(given, label),
    iif(given IS NULL, (SELECT count(*) FROM relabellings WHERE question = every.question), 0),
    iif(place = sent, note, ''), guideline, at, page_deliveries.id,
    submission, strftime('%s', at), seconds, precedes, held
FROM (SELECT * FROM answers UNION ALL SELECT sent, NULL, question, 'skip', NULL FROM taken_back) AS every
JOIN unpulled ON unpulled.id = sent JOIN tasks ON tasks.number = task
JOIN rounds ON rounds.number = round JOIN page_deliveries ON page_deliveries.name = annotator
ORDER BY sent, place IS NULL, place;

INSERT INTO new_votes (task, question, answer, relabellings, guideline, at, failure, served)
SELECT number, question, coalesce(given, label),
    iif(given IS NULL, (SELECT count(*) FROM relabellings WHERE question = model_votes.question), 0),
    guideline, model_votes.at, failure, served
FROM model_votes JOIN model_runs ON model_runs.id = sitting
JOIN new_tasks ON new_tasks.round = model_runs.round AND new_tasks.post = model_votes.post
    AND annotator = model AND role = 'model'
ORDER BY model_votes.id;

UPDATE new_tasks SET answered = 1
WHERE number IN (SELECT task FROM new_votes WHERE answer != '' AND NOT held);

-- Answers that stood unread in a round's folder when the user named a file that differs.
CREATE TABLE new_passed_over (
    task INTEGER NOT NULL REFERENCES new_tasks ON DELETE CASCADE,
    question TEXT NOT NULL,
    answer TEXT NOT NULL,
    PRIMARY KEY (task, question, answer)
) WITHOUT ROWID;
INSERT INTO new_passed_over SELECT task, question, label FROM passed_over;

-- The last vote and exclusion that a round's decisions were checked against.
CREATE TABLE new_closings (
    round INTEGER PRIMARY KEY REFERENCES rounds,
    vote INTEGER NOT NULL,
    exclusion INTEGER NOT NULL
);
INSERT INTO new_closings SELECT round, min(vote), min(exclusion) FROM closings GROUP BY round;

DROP TABLE submissions;
DROP TABLE page_votes;
DROP TABLE unpulled;
DROP TABLE page_deliveries;
DROP TABLE model_votes;
DROP TABLE model_examples;
DROP TABLE sittings;
DROP TABLE model_annotators;
DROP TABLE web_answers;
DROP TABLE passed_over;
DROP TABLE closings;
DROP TABLE votes;
DROP TABLE unanswered;
DROP TABLE tasks;
ALTER TABLE new_tasks RENAME TO tasks;
ALTER TABLE new_votes RENAME TO votes;
ALTER TABLE new_passed_over RENAME TO passed_over;
ALTER TABLE new_closings RENAME TO closings;
ALTER TABLE new_examples RENAME TO model_examples;

CREATE INDEX tasks_by_round ON tasks (round);
CREATE INDEX tasks_by_post ON tasks (post);
CREATE INDEX unanswered_tasks ON tasks (round, answered) WHERE NOT answered;
CREATE INDEX queues ON tasks (annotator, round, answered, number, batch, withdrawn_at)
WHERE batch NOT NULL AND withdrawn_at IS NULL;
CREATE INDEX votes_by_task ON votes (task, id);
CREATE INDEX page_votes_by_time ON votes (at) WHERE submission NOT NULL;
CREATE INDEX held_votes ON votes (task) WHERE held;

CREATE TRIGGER task_is_answered AFTER INSERT ON votes WHEN new.answer != '' AND NOT new.held
BEGIN UPDATE tasks SET answered = 1 WHERE number = new.task AND NOT answered; END;

-- Every query about people reads this, and so meets no model. A person is `excluded` by the last
-- exclusion that fits them and the round.
CREATE VIEW people_tasks AS
SELECT *, coalesce((
    SELECT excluded FROM exclusions
    WHERE annotator = tasks.annotator AND coalesce(round, tasks.round) = tasks.round
    ORDER BY id DESC LIMIT 1
), 0) AS excluded
FROM tasks WHERE role != 'model';
