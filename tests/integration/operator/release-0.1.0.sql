-- The service's database at the moment of release-0.1.0.json, as `sqlite3 .dump` wrote it. Never edit it.
PRAGMA user_version = 1;
PRAGMA foreign_keys=OFF;
BEGIN TRANSACTION;
CREATE TABLE environments (
    row      INTEGER PRIMARY KEY,
    id       TEXT NOT NULL UNIQUE,
    name     TEXT NOT NULL UNIQUE,
    stage    TEXT NOT NULL,
    tier     TEXT NOT NULL,
    -- Both change with the configuration. The stamp is random, so that unlike the revision it
    -- does not come round again after a backup is restored.
    revision INTEGER NOT NULL DEFAULT 0,
    stamp    TEXT NOT NULL DEFAULT ''
) STRICT;
INSERT INTO environments VALUES(1,'env_01mbgk25ve3t7fc53qxy6h29nm','production','production','unlimited',2,'rev_01mbgk29ap516rscr3t8snexyd');
CREATE TABLE keys (
    hash        BLOB PRIMARY KEY,
    id          TEXT NOT NULL UNIQUE,
    environment INTEGER NOT NULL REFERENCES environments,
    -- A JSON list. An empty one means every permission.
    permissions TEXT NOT NULL,
    bootstrap   INTEGER NOT NULL,
    created_at  INTEGER NOT NULL,
    revoked_at  INTEGER
) STRICT, WITHOUT ROWID;
INSERT INTO keys VALUES(X'635f8c0cb23ce623677e39f393a61f9322a6cbd1d4e3f131a39713665317c613','key_01mbgk25wddwsw83msa1tgnsyp',1,'[]',0,1799074420621,NULL);
CREATE TABLE resources (
    environment INTEGER NOT NULL REFERENCES environments,
    kind        TEXT NOT NULL,
    key         TEXT NOT NULL,
    version     INTEGER NOT NULL,
    -- NULL once deleted. The row stays so that a key's versions never repeat.
    spec        TEXT,
    PRIMARY KEY (environment, kind, key)
) STRICT;
INSERT INTO resources VALUES(1,'environment_settings','default',1,'{"default_locale":"en","display_name":null,"session_lifetime_seconds":86400,"support_url":null,"supported_locales":["en"]}');
INSERT INTO resources VALUES(1,'identity_settings','default',1,'{"default_connection":null,"mfa_policy":"optional","password_min_length":12,"signup_enabled":true}');
INSERT INTO resources VALUES(1,'branding','default',1,'{"favicon_url":null,"logo_url":null,"primary_color":null}');
INSERT INTO resources VALUES(1,'connection','db',1,'{"client_secret":null,"display_name":null,"name":"Users","settings":{},"status":"active","strategy":"password","type":"database"}');
INSERT INTO resources VALUES(1,'connection','github',1,'{"client_secret":{"secret_ref":{"name":"GITHUB","source":"env"}},"display_name":null,"name":"GitHub","settings":{},"status":"active","strategy":"github","type":"social"}');
CREATE TABLE unmanaged_applications (
    environment INTEGER NOT NULL REFERENCES environments,
    key         TEXT NOT NULL,
    PRIMARY KEY (environment, key)
) STRICT, WITHOUT ROWID;
CREATE TABLE secrets (
    -- <environment id>/<kind>/<key><pointer>
    place  TEXT PRIMARY KEY,
    sealed BLOB NOT NULL
) STRICT;
INSERT INTO secrets VALUES('env_01mbgk25ve3t7fc53qxy6h29nm/connection/github/spec/client_secret',X'25ce6cb849ae9b70e985d161ab9232474f71c4a0cff96c912b11236ee64ab48dacf5009adedea0ff64de7c4f950750bd56421d81eb8a01');
CREATE TABLE plans (
    id          TEXT PRIMARY KEY,
    environment INTEGER NOT NULL REFERENCES environments,
    kinds       TEXT NOT NULL,
    body        INTEGER NOT NULL,
    bytes       INTEGER NOT NULL,
    created_at  INTEGER NOT NULL,
    expires_at  INTEGER NOT NULL,
    applied_at  INTEGER
) STRICT, WITHOUT ROWID;
INSERT INTO plans VALUES('cfgp_01mbgk295ks5nm08wst8bv3wd4',1,'["connection"]',1,747,1799074423987,1799078024000,1799074424147);
INSERT INTO plans VALUES('cfgp_01mbgk29czwq3e04s0c7w71358',1,'["application"]',2,390,1799074424223,1799078025000,NULL);
CREATE TABLE plan_bodies (
    row  INTEGER PRIMARY KEY,
    json BLOB NOT NULL
) STRICT;
INSERT INTO plan_bodies VALUES(1,X'7b227072756e65223a66616c73652c226b696e6473223a5b22636f6e6e656374696f6e225d2c2273756d6d617279223a7b22637265617465223a322c22757064617465223a302c2264656c657465223a302c226e6f5f6f70223a307d2c226368616e676573223a5b7b226b696e64223a22636f6e6e656374696f6e222c226b6579223a226462222c22616374696f6e223a22637265617465222c226f626a6563745f76657273696f6e223a6e756c6c2c2272657175697265735f736563726574223a66616c73652c226669656c6473223a5b5d2c2273706563223a7b22636c69656e745f736563726574223a6e756c6c2c22646973706c61795f6e616d65223a6e756c6c2c226e616d65223a225573657273222c2273657474696e6773223a7b7d2c22737461747573223a22616374697665222c227374726174656779223a2270617373776f7264222c2274797065223a226461746162617365227d7d2c7b226b696e64223a22636f6e6e656374696f6e222c226b6579223a22676974687562222c22616374696f6e223a22637265617465222c226f626a6563745f76657273696f6e223a6e756c6c2c2272657175697265735f736563726574223a747275652c226669656c6473223a5b5d2c2273706563223a7b22636c69656e745f736563726574223a7b227365637265745f726566223a7b226e616d65223a22474954485542222c22736f75726365223a22656e76227d7d2c22646973706c61795f6e616d65223a6e756c6c2c226e616d65223a22476974487562222c2273657474696e6773223a7b7d2c22737461747573223a22616374697665222c227374726174656779223a22676974687562222c2274797065223a22736f6369616c227d7d5d2c227761726e696e6773223a5b7b22636f6465223a227365637265745f7265717569726564222c226b696e64223a22636f6e6e656374696f6e222c226b6579223a22676974687562222c22706f696e746572223a222f737065632f636c69656e745f736563726574227d5d7d');
INSERT INTO plan_bodies VALUES(2,X'7b227072756e65223a66616c73652c226b696e6473223a5b226170706c69636174696f6e225d2c2273756d6d617279223a7b22637265617465223a312c22757064617465223a302c2264656c657465223a302c226e6f5f6f70223a307d2c226368616e676573223a5b7b226b696e64223a226170706c69636174696f6e222c226b6579223a22776562222c22616374696f6e223a22637265617465222c226f626a6563745f76657273696f6e223a6e756c6c2c2272657175697265735f736563726574223a66616c73652c226669656c6473223a5b5d2c2273706563223a7b22616c6c6f7765645f7765625f6f726967696e73223a5b5d2c226170695f6772616e7473223a5b5d2c22636f6e6e656374696f6e73223a5b226462225d2c226772616e745f7479706573223a5b5d2c226a776b73223a6e756c6c2c226d65746164617461223a7b7d2c226e616d65223a22576562222c2272656469726563745f75726973223a5b5d2c2274797065223a22776562227d7d5d2c227761726e696e6773223a5b5d7d');
CREATE TABLE log (
    environment INTEGER NOT NULL REFERENCES environments,
    -- Counts from 1 in each environment, without gaps.
    sequence    INTEGER NOT NULL,
    entry       TEXT NOT NULL,
    PRIMARY KEY (environment, sequence)
) STRICT, WITHOUT ROWID;
INSERT INTO log VALUES(1,1,'{"id":"log_01mbgk295k4m2kabj98tqv6sbd","type":"config_plan.created","created_at":"2027-01-04T14:53:43.987165151Z","key_id":"key_01mbgk25wddwsw83msa1tgnsyp","plan_id":"cfgp_01mbgk295ks5nm08wst8bv3wd4","kinds":["connection"],"prune":false,"summary":{"create":2,"update":0,"delete":0,"no_op":0}}');
INSERT INTO log VALUES(1,2,'{"id":"log_01mbgk29akaf223ewqgytfs224","type":"config_plan.applied","secrets_written":1,"created_at":"2027-01-04T14:53:44.147712349Z","key_id":"key_01mbgk25wddwsw83msa1tgnsyp","plan_id":"cfgp_01mbgk295ks5nm08wst8bv3wd4","kinds":["connection"],"prune":false,"summary":{"create":2,"update":0,"delete":0,"no_op":0}}');
INSERT INTO log VALUES(1,3,'{"id":"log_01mbgk29cz5d2j37n7067hep4f","type":"config_plan.created","created_at":"2027-01-04T14:53:44.223476519Z","key_id":"key_01mbgk25wddwsw83msa1tgnsyp","plan_id":"cfgp_01mbgk29czwq3e04s0c7w71358","kinds":["application"],"prune":false,"summary":{"create":1,"update":0,"delete":0,"no_op":0}}');
CREATE INDEX plans_by_expiry ON plans (environment, expires_at);
CREATE TRIGGER delete_plan_body AFTER DELETE ON plans BEGIN
    DELETE FROM plan_bodies WHERE row = old.body;
END;
COMMIT;
