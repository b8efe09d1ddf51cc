"""WebHDFS: its answers beside a real NameNode's, and Hadoop's own client."""
import json
import random
import subprocess
from urllib.parse import parse_qs, unquote, urlsplit

import requests

from dev_cluster import HADOOP_OFFSET, HTTP_OFFSET, NODES, PATIENCE_S, DevCluster
from hadoop import SUPERUSER, HadoopCase

MIB = 1 << 20
CONTENT = random.Random(1).randbytes(MIB + 1000)
ODD = "/t/caf%C3%A9%20a+b%25%3F%23%26%3D"

# A verb and what follows /webhdfs/v1. Each line may rest on those before it.
CALLS = f"""
PUT /t/d/e?op=MKDIRS&permission=1777&unmaskedpermission=1777
PUT {ODD}?op=mkdirs
PUT /t/no?op=MKDIRS&user.name=ann
PUT /t/a:b?op=MKDIRS
PUT /t/no?op=MKDIRS&permission=8
GET /t?op=MKDIRS
GET /t?op=NOTHING
PUT /t/f?op=CREATE&permission=640&blocksize={MIB}&replication=1&buffersize=4096
PUT /t/f?op=CREATE&replication=1
PUT /t/g?op=CREATE&replication=1&overwrite=true&noredirect=true
PUT {ODD}/%2B%20x?op=CREATE&replication=1&createflag=create,overwrite
PUT /t/a:b?op=CREATE
PUT /t/f/x?op=MKDIRS
POST /t/f?op=APPEND
POST /t/no?op=APPEND
GET /t/f?op=OPEN
GET /t/f?op=OPEN&offset={MIB - 1}&length=3
GET /t/f?op=OPEN&offset={9 * MIB}
GET /t/f?op=OPEN&offset=-1
GET /t/f?op=OPEN&excludedatanodes=127.0.0.1
GET /t/f?op=OPEN&excludedatanodes=127.0.0.1:1&length=5
PUT /t/no?op=CREATE&excludedatanodes=127.0.0.1
GET /t/f?op=OPEN&user.name=ann
GET {ODD}/%2B%20x?op=OPEN&noredirect=true
GET /t/no?op=OPEN
GET /t/d?op=OPEN
GET /t/f?op=GETFILECHECKSUM
GET /t/f?op=GET_BLOCK_LOCATIONS
GET /t/f?op=GETFILEBLOCKLOCATIONS&offset={MIB}&length=1
GET /t/d?op=GETFILEBLOCKLOCATIONS
GET /t/f?op=GETFILESTATUS
GET /t/no?op=GETFILESTATUS
GET /t?op=LISTSTATUS
GET /t/f?op=LISTSTATUS
GET /t/d/e?op=LISTSTATUS
GET /t/no?op=LISTSTATUS
GET /t?op=LISTSTATUS_BATCH&startAfter=d
GET /t/no?op=LISTSTATUS_BATCH
PUT /t/d?op=SETQUOTA&namespacequota=2&storagespacequota=123456789
PUT /t/d/full?op=MKDIRS
GET /t/d?op=GETQUOTAUSAGE
PUT /t/d?op=SETQUOTA&namespacequota=-1
PUT /t/d?op=SETQUOTABYSTORAGETYPE&storagespacequota=1
GET /t?op=GETCONTENTSUMMARY
GET /t/d?op=GETCONTENTSUMMARY
GET /t/no?op=GETCONTENTSUMMARY
PUT /t/f?op=SETOWNER&owner=ann&group=staff
PUT /t/f?op=SETOWNER
PUT /t/f?op=SETPERMISSION&permission=600&user.name=ann
PUT /t/f?op=SETPERMISSION&permission=777&user.name=bob
PUT /t/f?op=SETTIMES&modificationtime=1000&accesstime=2000
PUT /t/f?op=SETREPLICATION&replication=2
PUT /t/d?op=SETREPLICATION
GET /t/f?op=GETFILESTATUS
GET /t/f?op=CHECKACCESS&fsaction=rw-&user.name=ann
GET /t/f?op=CHECKACCESS&fsaction=r--&user.name=bob
GET /t/f?op=CHECKACCESS&fsaction=all
PUT /t/d?op=SETACL&aclspec=user::rwx,user:ann:r-x,group::r--,other::---,default:group:g:-w-
PUT /t/d?op=MODIFYACLENTRIES&aclspec=user:bob:rwx
PUT /t/d?op=REMOVEACLENTRIES&aclspec=user:ann:
GET /t/d?op=GETACLSTATUS
GET /t/d?op=GETFILESTATUS
PUT /t/d?op=REMOVEDEFAULTACL
GET /t/d?op=GETACLSTATUS
PUT /t/d?op=REMOVEACL
GET /t/d/e?op=GETACLSTATUS
PUT /t/d?op=SETACL&aclspec=user:ann:r-x
PUT /t/d?op=SETACL&aclspec=nobody
PUT /t/d?op=SETXATTR&xattr.name=user.a&xattr.value=%22one+two%22&flag=CREATE
PUT /t/d?op=SETXATTR&xattr.name=user.b&xattr.value=0x6869&flag=CREATE,REPLACE
PUT /t/d?op=SETXATTR&xattr.name=user.c&flag=create
PUT /t/d?op=SETXATTR&xattr.name=user.d&xattr.value=0sw6k%2B&flag=CREATE
PUT /t/d?op=SETXATTR&xattr.name=user.a&flag=CREATE
PUT /t/d?op=SETXATTR&xattr.name=user.e&xattr.value=0x1&flag=CREATE
PUT /t/d?op=SETXATTR&xattr.name=plain&flag=CREATE
PUT /t/d?op=SETXATTR&xattr.name=user.e
GET /t/d?op=GETXATTRS&encoding=TEXT
GET /t/d?op=GETXATTRS&encoding=hex&xattr.name=user.d&xattr.name=user.a
GET /t/d?op=GETXATTRS&encoding=base64&xattr.name=user.b
GET /t/d?op=GETXATTRS&encoding=hex&xattr.name=user.no
GET /t/d?op=GETXATTRS
PUT /t/d?op=REMOVEXATTR&xattr.name=user.b
GET /t/d?op=LISTXATTRS
GET /t?op=LISTXATTRS
PUT /t/h?op=CREATE&replication=1
POST /t/g?op=CONCAT&sources=/t/h
POST /t/g?op=CONCAT
GET /t/g?op=GETFILESTATUS
POST /t/g?op=TRUNCATE&newlength={MIB}
POST /t/g?op=TRUNCATE&newlength={9 * MIB}
PUT /t/g?op=RENAME&destination=/t/f
PUT /t/g?op=RENAME&destination=/t/f&renameoptions=NONE
PUT /t/g?op=RENAME&destination=/t/f&renameoptions=OVERWRITE
PUT /t/f?op=RENAME&destination=/t/d
PUT /t/d?op=RENAME&destination=relative
GET /t/d?op=GETLINKTARGET
GET /t/d?op=GETFILELINKSTATUS
GET /?op=GETSNAPSHOTTABLEDIRECTORYLIST
PUT /t/d?op=CREATESNAPSHOT&snapshotname=s
PUT /t/d?op=ALLOWSNAPSHOT
GET /t/d?op=GETSNAPSHOTLIST
PUT /t/d?op=CREATESNAPSHOT&snapshotname=r
PUT /t/d?op=RENAMESNAPSHOT&oldsnapshotname=r&snapshotname=s
PUT /t/d/f?op=RENAME&destination=/t/d/moved
PUT /t/d/new?op=MKDIRS
DELETE /t/d/e?op=DELETE
GET /t/d?op=GETSNAPSHOTDIFF&oldsnapshotname=s&snapshotname=
GET /t/d?op=GETSNAPSHOTLIST
GET /?op=GETSNAPSHOTTABLEDIRECTORYLIST
GET /t/d/.snapshot/s/f?op=OPEN&length=10
PUT /t/d?op=DISALLOWSNAPSHOT
DELETE /t/d?op=DELETESNAPSHOT&snapshotname=s
PUT /t/d?op=DISALLOWSNAPSHOT
GET /?op=GETHOMEDIRECTORY&user.name=ann
GET /t?op=GETTRASHROOT&user.name=ann
GET /?op=GETTRASHROOTS&allusers=true
PUT /user/ann/.Trash?op=MKDIRS
GET /?op=GETTRASHROOTS&user.name=ann
GET /?op=GETTRASHROOTS&allusers=true
GET /?op=GETSERVERDEFAULTS
GET /?op=GETSTATUS
PUT /t?op=SETSTORAGEPOLICY
POST /t?op=UNSETSTORAGEPOLICY
GET /t?op=GETECPOLICY
GET /?op=GETDELEGATIONTOKEN
DELETE /t?op=DELETE
DELETE /t?op=DELETE&recursive=true
DELETE /t?op=DELETE
""".strip().splitlines()

# Each cluster has its own values of these, which must be set; and of the next, which may be 0.
OWN = {"message", "fileId", "blockId", "blockPoolId", "generationStamp", "storageID", "names",
       "topologyPaths", "xferPort", "infoPort", "ipcPort"}
FIGURES = {"snapshotID", "capacity", "remaining", "used", "dfsUsed", "blockPoolUsed",
           "xceiverCount", "lastUpdate", "lastUpdateMonotonic", "lastBlockReportTime",
           "lastBlockReportMonotonic"}
TIMES = {"accessTime", "modificationTime", "access_time", "modification_time"}
UNORDERED = {"diffList", "XAttrs", "XAttrNames"}


def comparable(value, key=None):
    if key in OWN or key in FIGURES:
        return type(value), key in FIGURES or bool(value)
    if key == "XAttrNames":
        value = json.loads(value)
    if isinstance(value, list):
        items = [comparable(each) for each in value]
        return sorted(items, key=str) if key in UNORDERED else items
    if isinstance(value, dict):
        if "ipAddr" in value:
            value["name"] = value["name"] == f"{value['ipAddr']}:{value['xferPort']}"
        return {name: comparable(each, name) for name, each in sorted(value.items())}
    return "recent" if key in TIMES and value > 10**12 else value


def describe(response):
    if not response.headers.get("Content-Type", "").startswith("application/json"):
        return response.status_code, response.content
    return response.status_code, comparable(json.loads(response.content))


def ask(address, call):
    """Returns the answer, and for a redirect where it leads and the DataNode's answer."""
    verb, rest = call.split()
    user = "" if "user.name" in rest else f"&user.name={SUPERUSER}"
    with requests.Session() as session:
        session.trust_env = False  # No proxy.
        first = session.request(verb, f"http://{address}/webhdfs/v1{rest}{user}",
                                allow_redirects=False, timeout=PATIENCE_S)
        location = (first.json()["Location"] if first.content.startswith(b'{"Location"')
                    else first.headers.get("Location"))
        if location is None:
            return describe(first)
        parameters = parse_qs(urlsplit(location).query)
        del parameters["namenoderpcaddress"]
        # A NameNode escapes this one twice.
        parameters["createflag"] = unquote(*parameters.get("createflag", [""])).upper()
        second = session.request(verb, location, data=CONTENT if verb != "GET" else None,
                                 timeout=PATIENCE_S)
        return first.status_code, parameters, describe(second)


class WebHdfsTest(HadoopCase):
    maxDiff = 4000
    SETTINGS = {"dfs.blocksize": MIB, "dfs.replication": 1}

    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        cls.cluster = cls.start_cairn(block_size="1MiB", replication="1")
        cls.site = cls.cairn_site(cls.cluster, cls.SETTINGS)
        cls.start_datanodes(cls.site, 1)

    def test_each_operation_answers_as_a_namenode_does(self):
        hdfs = self.start_hdfs(self.SETTINGS)
        self.start_datanodes(hdfs, 1)
        theirs = hdfs.properties["dfs.namenode.http-address"]
        ours = self.cluster.address(self.cluster.active(), HTTP_OFFSET)

        for address in (theirs, ours):
            ask(address, "PUT /?op=SETOWNER&group=supergroup")
        for call in CALLS:
            with self.subTest(call):
                self.assertEqual(ask(ours, call), ask(theirs, call))

    def test_hadoops_client_needs_only_the_ca_for_tls(self):
        cluster = DevCluster(self.new_path("secure"))
        cluster.secure("localhost")  # Hadoop's client reads no IP address in a certificate.
        cluster.configure("hadoop", client_networks="127.0.0.1", datanode_networks="127.0.0.1",
                          nameservice="dev")
        for node in NODES:
            cluster.configure(f"node {node}", hadoop_address=cluster.address(node, HADOOP_OFFSET))
        store = self.new_path("trusted.jks")
        subprocess.run(["keytool", "-importcert", "-noprompt", "-storepass", "public", "-keystore",
                        store, "-file", cluster.directory / "tls" / "ca.pem"],
                       capture_output=True, check=True, timeout=PATIENCE_S)
        site = self.cairn_site(cluster, {
            **self.SETTINGS,
            "ssl.client.truststore.location": store,
            "ssl.client.truststore.password": "public",
            **{f"dfs.namenode.https-address.dev.{node}": cluster.address(node, HTTP_OFFSET)
               for node in NODES}})
        local = self.new_path("local")
        local.write_text("over TLS")

        with cluster.running():
            datanode, = self.start_datanodes(site, 1).values()
            self.host.dfs(site, "-put", local, "swebhdfs://dev/a", user="admin")
            self.assertEqual(self.host.dfs(site, "-cat", "swebhdfs://dev/a"), "over TLS")
            self.host.stop(site, datanode)

    def test_hadoops_client_goes_on_after_the_active_is_killed(self):
        def dfs(*arguments):
            return self.host.dfs(self.site, "-fs", "webhdfs://dev", *arguments)

        local = self.new_path("local")
        local.write_bytes(CONTENT)
        dfs("-mkdir", "/java")
        dfs("-put", local, "/java/a")
        dfs("-setfacl", "-m", "user:ann:r--", "/java/a")
        dfs("-setfattr", "-n", "user.colour", "-v", "red", "/java/a")
        self.host.dfsadmin(self.site, "-allowSnapshot", "/java")
        dfs("-createSnapshot", "/java", "before")

        killed = self.cluster.active()
        self.cluster.kill(killed)
        dfs("-appendToFile", local, "/java/a")
        dfs("-mv", "/java/a", "/java/b")
        dfs("-get", "/java/b", local.with_name("copy"))
        self.assertEqual(local.with_name("copy").read_bytes(), 2 * CONTENT)
        self.assertIn("user:ann:r--", dfs("-getfacl", "/java/b"))
        self.assertIn('user.colour="red"', dfs("-getfattr", "-d", "/java/b"))
        self.assertEqual(dfs("-checksum", "/java/b"),
                         self.host.dfs(self.site, "-checksum", "/java/b"))
        self.assertRegex(dfs("-ls", "/java/.snapshot/before"), rf" {len(CONTENT)} .*/before/a\n")
        self.assertNotEqual(self.cluster.active(), killed)
