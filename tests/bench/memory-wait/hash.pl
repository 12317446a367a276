# hash.pl KEYS SECONDS: looks up random keys. It prints as tests/support/memory_workload.c does.
use strict;
use POSIX ();
my ($size, $seconds) = @ARGV;
my %table;
$table{ 10000000 + $_ } = $_ for 0 .. $size - 1;
$| = 1;
print "ready\n";
my ($start, $end, $done, $total) = ((times)[0], (POSIX::times)[0] + 100 * $seconds, 0, 0);
while ((POSIX::times)[0] < $end) {
    $total += $table{ 10000000 + int rand $size } for 1 .. 10000;
    $done += 10000;
}
print(((times)[0] - $start) * 1e9 / $done, "\n");
POSIX::_exit(0);
