// Lookups KEYS SECONDS: looks up random keys. It prints as tests/support/memory_workload.c does.
import java.lang.management.ManagementFactory;
import java.util.HashMap;
import java.util.SplittableRandom;

public class Lookups {
    static final int BATCH = 10000;
    static final SplittableRandom random = new SplittableRandom(1);
    static long total;

    static void lookUp(HashMap<Integer, Integer> table, int size) {
        for (int i = 0; i < BATCH; i++)
            total += table.get(1000 + random.nextInt(size));
    }

    public static void main(String[] arguments) {
        final int size = Integer.parseInt(arguments[0]);
        final HashMap<Integer, Integer> table = new HashMap<>();
        for (int i = 0; i < size; i++)
            table.put(1000 + i, i);
        System.gc();
        for (int i = 0; i < 200; i++)
            lookUp(table, size);
        final var threads = ManagementFactory.getThreadMXBean();
        final long start = threads.getCurrentThreadUserTime();
        System.out.println("ready");
        final long end = System.nanoTime() + (long) (Double.parseDouble(arguments[1]) * 1e9);
        long done = 0;
        for (; System.nanoTime() < end; done += BATCH)
            lookUp(table, size);
        System.out.println((double) (threads.getCurrentThreadUserTime() - start) / done);
    }
}
