// Java workloads for the tests of sampling. Usage: Split READY_FILE WORKLOAD
// It writes to the file once the workload has warmed up, and ends by itself after five minutes,
// or after as many rounds as the property `rounds` says.
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.zip.Deflater;

public class Split {
    static final long LIFETIME = 300000; // Milliseconds.
    static long state = 1;

    static long leaf(long value, int rounds) {
        for (int i = 0; i < rounds; i++) value = value * 6364136223846793005L + (value >>> 7); // the hot line
        return value;
    }

    static void major() {
        state = leaf(state, 3000);
    }

    static void minor() {
        state = leaf(state, 1000);
    }

    static void split() {
        major();
        minor();
    }

    // Nearly all of its time is spent building and removing frames.
    static int tiny(int value) {
        return value + 1;
    }

    static int left(int value) {
        return tiny(value) + tiny(value + 1);
    }

    static int right(int value) {
        return left(value) + left(value + 1);
    }

    static void calls() {
        for (int i = 0; i < 100; i++) state += right(i);
    }

    static void deep(int depth) {
        if (depth == 0) state = leaf(state, 100000);
        else deep(depth - 1);
    }

    static final Deflater deflater = new Deflater();
    static final byte[] input = new byte[4096], output = new byte[8192];

    static void compress() {
        deflater.reset();
        deflater.setInput(input);
        deflater.finish();
        deflater.deflate(output);
    }

    // Each new mapping of the file has yet to be faulted in.
    static void touch(ByteBuffer buffer) {
        for (int at = 0; at < buffer.capacity(); at += 4096) buffer.put(at, (byte) 1);
    }

    static void faults(Path file) throws Exception {
        try (var mapped = new java.io.RandomAccessFile(file + ".data", "rw")) {
            touch(mapped.getChannel().map(java.nio.channels.FileChannel.MapMode.READ_WRITE, 0, 1 << 20));
        }
        if (++state % 100 == 0) System.gc();
        Thread.sleep(5);
    }

    static void doze() throws InterruptedException {
        Thread.sleep(5);
    }

    static class Shape {
        int sides() {
            return 0;
        }
    }

    static class Square extends Shape {
        int sides() {
            return 4;
        }
    }

    static Shape shape = new Shape();

    // This is compiled on the assumption that Shape has no subclass.
    static void assume(Path file) throws Exception {
        state += shape.sides();
        outlive(file);
    }

    static void outlive(Path file) throws Exception {
        if (file == null) return;
        Class.forName("Split$Square");
        Files.writeString(file, "ready");
        repeat("split", file, LIFETIME, Long.MAX_VALUE);
    }

    static void retire(Path file) throws Exception {
        for (int i = 0; i < 30000; i++) assume(null);
        assume(file);
    }

    // Reflection lets Java 17 compile this.
    static void virtual() throws Exception {
        Runnable task = () -> {
            for (int i = 0; i < 100; i++) split();
        };
        ((Thread) Thread.class.getMethod("startVirtualThread", Runnable.class).invoke(null, task)).join();
    }

    static void run(String workload, Path file) throws Exception {
        switch (workload) {
            case "split" -> split();
            case "calls" -> calls();
            case "deep" -> deep(3000);
            case "compress" -> compress();
            case "faults" -> faults(file);
            case "doze" -> doze();
            case "virtual" -> virtual();
            default -> throw new IllegalArgumentException(workload);
        }
    }

    static void repeat(String workload, Path file, long milliseconds, long rounds) throws Exception {
        long end = System.nanoTime() + milliseconds * 1000000;
        for (long i = 0; i < rounds && System.nanoTime() < end; i++) run(workload, file);
    }

    public static void main(String[] arguments) throws Exception {
        Path file = Path.of(arguments[0]);
        if (arguments[1].equals("retire")) {
            retire(file);
            return;
        }
        repeat(arguments[1], file, 150, Long.MAX_VALUE);
        Files.writeString(file, "ready");
        repeat(arguments[1], file, LIFETIME, Long.getLong("rounds", Long.MAX_VALUE));
    }
}
