"""`hdfs dfs`: the same commands on a real NameNode and on Cairn must print the same."""
import random
import re
import shlex

from hadoop import HadoopCase

SCRIPT = """
-mkdir -p /work/a/b "/work/with space" /user/root
-mkdir /work/a
-mkdir /missing/child
-put {big} /work/big
-put {big} /work/big
-put -f {small} /work/a/small
-copyFromLocal {small} "/work/with%20space/é"
-appendToFile {small} {small} /work/a/small
-touchz /work/empty
-touch -m -t 20200102:030405 /work/empty
-cat /work/a/small
-head /work/a/small
-tail /work/a/small
-text /work/a/small
-cat /work/missing
-checksum /work/big /work/a/small /work/empty
-cp -p /work/big /work/a/copy
-mv /work/a/copy /work/a/b
-mv /work/a /work/a/b
-chmod -R g+w,o-rx /work/a
-chown -R alice:staff /work/a/b
-chgrp analysts /work/big
-setfacl -m user:bob:r-x,default:group:staff:rwx /work/a
-mkdir /work/a/heir
-getfacl -R /work/a
-setfacl -b /work/a
-setfattr -n user.origin -v camera /work/big
-getfattr -d /work/big
-setfattr -x user.origin /work/big
-getfattr -n user.origin /work/big
-setrep 1 /work/big
-stat "%F %a %u %g %b %o %r %n" /work/big /work/a
-stat %y /work/empty
-test -d /work/a
-test -z /work/big
-ls -R /work
-ls /work/*/s*
-du /work
-du -s -h /work
-count -q /work
-count -u /work
-find /work -name "*i*" -print
-cp /work/a/small /work/a/second
-concat /work/a/small /work/a/second /work/a/missing
-truncate -w 1048576 /work/big
-checksum /work/big
-getmerge /work/a /dev/null/nowhere
-createSnapshot /work refused
dfsadmin -allowSnapshot /work
-createSnapshot /work first
-rm /work/a/small
-cat /work/.snapshot/first/a/small
-renameSnapshot /work first second
-ls /work/.snapshot
-rm -r -skipTrash /work
-deleteSnapshot /work second
dfsadmin -setQuota 2 /work/a/heir
-mkdir /work/a/heir/one /work/a/heir/two
dfsadmin -setSpaceQuota 1m /work/a/b
-put {big} /work/a/b/too-big
-rmdir /work/a
-D fs.trash.interval=60 -rm -r /work/a/b
-ls -R /user
-rm -r /work
-ls /
"""
BLOCKS = {"dfs.blocksize": 1 << 20, "dfs.replication": 2}


def comparable(output, site):
    """Without what has to differ: the cluster's name, the time, and the server's own words."""
    output = re.sub(r"\d{4}-\d\d-\d\d \d\d:\d\d\b(?!:)", "TIME", output.replace(site.uri, "URI"))
    return re.sub(r"^(\w+): .*(\n\t.*)*", r"\1: REFUSED", output, flags=re.MULTILINE)


class CommandsTest(HadoopCase):
    def run_line(self, site, line):
        words = shlex.split(line)
        if words[0] == "dfsadmin":
            code, output = self.host.dfsadmin(site, *words[1:], check=False)
        else:
            code, output = self.host.dfs(site, *words, check=False)
        return code, comparable(output, site)

    def test_each_command_prints_what_it_does_on_hdfs(self):
        hdfs = self.start_hdfs(BLOCKS)
        cairn = self.cairn_site(self.start_cairn(), BLOCKS)
        big, small = self.new_path("big"), self.new_path("small")
        big.write_bytes(random.Random(1).randbytes(2_500_000))
        small.write_text("one line\nand another\n")
        for site in hdfs, cairn:
            self.start_datanodes(site, 2)
        for line in SCRIPT.format(big=big, small=small).strip().splitlines():
            with self.subTest(line):
                self.assertEqual(self.run_line(cairn, line), self.run_line(hdfs, line))

        copy = self.new_path("copy")
        self.host.dfs(cairn, "-put", big, "/big")
        self.host.dfs(cairn, "-get", "/big", copy)
        self.assertEqual(copy.read_bytes(), big.read_bytes())
        self.assertRegex(self.host.dfs(cairn, "-df"), r"\nhdfs://dev +[1-9]\d+ ")
