-- So that counting statuses, and listing months and platforms, need not read every post.
CREATE INDEX verdicts_by_status ON verdicts (status) WHERE status != 'kept';
CREATE INDEX uncollected_posts ON posts (seq) WHERE NOT collected;
CREATE INDEX posts_by_month ON posts (substr(created_at, 1, 7))
WHERE substr(created_at, 1, 7) NOT NULL;
CREATE INDEX posts_by_platform ON posts (lower(platform)) WHERE lower(platform) NOT NULL;
