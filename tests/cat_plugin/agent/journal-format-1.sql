-- A journal as format 1 wrote it, with unsent work and a draft. Never change this file.
PRAGMA user_version = 1;
BEGIN TRANSACTION;
CREATE TABLE drafts (run TEXT PRIMARY KEY, event BLOB NOT NULL);
INSERT INTO "drafts" VALUES('r',CAST('{"kind":"close","device":"d","run":"r","seq":2,"segment":2,"at":1798000000000,"ms":900,"text":"Zw"}' AS BLOB));
CREATE TABLE files (id INTEGER PRIMARY KEY, name TEXT NOT NULL, finished INTEGER NOT NULL, original BLOB);
INSERT INTO "files" VALUES(1,'job.csv',0,X'736F757263650D0A4F6E652E0D0A54776F2E0D0A54687265652E0D0A');
CREATE TABLE outbox (
        n INTEGER PRIMARY KEY AUTOINCREMENT, id TEXT NOT NULL UNIQUE, event BLOB NOT NULL,
        held TEXT NOT NULL DEFAULT '', reason TEXT NOT NULL DEFAULT '');
INSERT INTO "outbox" VALUES(1,'3f7834c99a1f7d71:1',CAST('{"kind":"open","device":"test","run":"3f7834c99a1f7d71","seq":1,"segment":1,"at":1798000000000,"ms":0,"draw":"cd75f80acac1a88681e52aab"}' AS BLOB),'','');
INSERT INTO "outbox" VALUES(2,'3f7834c99a1f7d71:2',CAST('{"kind":"close","device":"test","run":"3f7834c99a1f7d71","seq":2,"segment":1,"at":1798000010000,"ms":10000,"text":"Eins.","confirmed":true}' AS BLOB),'','');
INSERT INTO "outbox" VALUES(3,'r:1',CAST('{"kind":"open","device":"d","run":"r","seq":1,"segment":2,"at":1798000000000,"ms":0}' AS BLOB),'','');
CREATE TABLE proposals (
        n INTEGER PRIMARY KEY, segment INTEGER NOT NULL, draw TEXT NOT NULL, epoch INTEGER NOT NULL,
        proposal BLOB NOT NULL, UNIQUE (segment, draw));
INSERT INTO "proposals" VALUES(1,1,'cd75f80acac1a88681e52aab',3,CAST('{"segment":1,"kind":"mt","draw":"cd75f80acac1a88681e52aab","text":"One. MT0","condition":"postedit","outputs":[]}' AS BLOB));
INSERT INTO "proposals" VALUES(2,2,'8a8ca32e0d336af261b429da',3,CAST('{"segment":2,"kind":"mt","draw":"8a8ca32e0d336af261b429da","text":"Two. MT1","condition":"postedit","outputs":[]}' AS BLOB));
INSERT INTO "proposals" VALUES(3,3,'590f0650f915fdcb975fe106',3,CAST('{"segment":3,"kind":"mt","draw":"590f0650f915fdcb975fe106","text":"Three. MT0","condition":"postedit","outputs":[]}' AS BLOB));
CREATE TABLE saves (
        segment INTEGER NOT NULL, id TEXT NOT NULL, event BLOB NOT NULL, served INTEGER NOT NULL,
        PRIMARY KEY (segment, id));
INSERT INTO "saves" VALUES(1,'3f7834c99a1f7d71:2',CAST('{"kind":"close","device":"test","run":"3f7834c99a1f7d71","seq":2,"segment":1,"at":1798000010000,"ms":10000,"text":"Eins.","confirmed":true}' AS BLOB),0);
CREATE TABLE segments (
        id INTEGER PRIMARY KEY, file INTEGER NOT NULL, position INTEGER NOT NULL,
        editable INTEGER NOT NULL, confirmed INTEGER NOT NULL, unopened INTEGER NOT NULL,
        served BLOB NOT NULL, state BLOB NOT NULL);
INSERT INTO "segments" VALUES(1,1,0,1,1,0,CAST('{"id":1,"position":0,"source":"One.","shown":{"segment":1,"kind":"mt","draw":"cd75f80acac1a88681e52aab","text":"One. MT0","condition":"postedit","outputs":[]}}' AS BLOB),CAST('{"id":1,"position":0,"source":"One.","target":"Eins.","version":"3f7834c99a1f7d71:2","confirmed":true,"shown":{"segment":1,"kind":"mt","draw":"cd75f80acac1a88681e52aab","text":"One. MT0","condition":"postedit","outputs":[]}}' AS BLOB));
INSERT INTO "segments" VALUES(2,1,1,1,0,1,CAST('{"id":2,"position":1,"source":"Two."}' AS BLOB),CAST('{"id":2,"position":1,"source":"Two."}' AS BLOB));
INSERT INTO "segments" VALUES(3,1,2,1,0,1,CAST('{"id":3,"position":2,"source":"Three."}' AS BLOB),CAST('{"id":3,"position":2,"source":"Three."}' AS BLOB));
CREATE TABLE settings (name TEXT PRIMARY KEY, value BLOB NOT NULL);
INSERT INTO "settings" VALUES('device',CAST('"6d1acfb916135389"' AS BLOB));
INSERT INTO "settings" VALUES('job',CAST('{"id":"0e73b6c538e8d7b69617a1b56010cd18","project":"Pumps","translator":"T1","source_lang":"en","target_lang":"de","source_rtl":false,"target_rtl":false,"level":"timing","no_mt_share":0.0,"look_ahead":10,"finished":false,"files":[{"id":1,"name":"job.csv","segments":3,"words":3,"confirmed":0,"finished":false}],"rate":"","conditions":[]}' AS BLOB));
INSERT INTO "settings" VALUES('epoch',CAST('3' AS BLOB));
INSERT INTO "settings" VALUES('cursor',CAST('0' AS BLOB));
INSERT INTO "settings" VALUES('link',CAST('["https://mt.example.com","token"]' AS BLOB));
CREATE TABLE sightings (
        n INTEGER PRIMARY KEY, project TEXT NOT NULL, segment INTEGER NOT NULL, mark TEXT NOT NULL,
        version TEXT NOT NULL, UNIQUE (project, segment, mark));
INSERT INTO "sightings" VALUES(1,'p',1,'m','');
CREATE INDEX segments_in_order ON segments (file, position);
CREATE INDEX segments_unopened ON segments (file, position) WHERE unopened;
DELETE FROM "sqlite_sequence";
INSERT INTO "sqlite_sequence" VALUES('outbox',3);
COMMIT;
