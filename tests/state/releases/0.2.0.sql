BEGIN TRANSACTION;
CREATE TABLE records (
        kind TEXT NOT NULL, project TEXT NOT NULL, key TEXT NOT NULL, body TEXT NOT NULL,
        PRIMARY KEY (kind, project, key));
INSERT INTO "records" VALUES('trust','/scratch/shop','','{"digest":"edaf44cd551a5d29e9a10ae329f2e97e99e9d23a3f37e33de204616c86278e33","guard":{"inline_scripts":false,"deny":["make clean"],"secrets":["*.vault"]}}');
INSERT INTO "records" VALUES('turn','/scratch/shop','id-ann/1','{"project":"/scratch/shop","pane":"id-ann","number":1,"checkout":"/scratch/shop","start":{"at":1799086562.4995062,"tree":"bdf6118b4d96b73d898e08ed8e5277dac488229c"},"end":{"at":1799086562.5835876,"tree":"975cebfc6c94d5dfa2458feb20f4ffe261de4261"},"earlier":null,"sessions":["ann"],"task":null,"outcome":null,"pauses":[{"start":{"at":1799086562.5620358,"tree":"bdf6118b4d96b73d898e08ed8e5277dac488229c"},"end":{"at":1799086562.5740466,"tree":"975cebfc6c94d5dfa2458feb20f4ffe261de4261"},"paths":"ZgA="}]}');
INSERT INTO "records" VALUES('sighting','/scratch/shop','p2c8bbf','{"pid":20364,"state":"unknown","detail":"","session_id":null,"turns_started":0,"turns_finished":0,"directory":"/scratch/shop/src"}');
COMMIT;
PRAGMA user_version = 1;
