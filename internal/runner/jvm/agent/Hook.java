package cisave;

/** A method of the JDK or of JUnit, and the one of its variables that says what it is about to use or to run. */
enum Hook {
    READ_STREAM("java.io.FileInputStream", "open", 1, Kind.CONTENT),
    READ_RANDOMLY("java.io.RandomAccessFile", "open", 1, Kind.CONTENT),
    READ_PATH("java.nio.file.Files", "newByteChannel|newInputStream|copy", 0, Kind.CONTENT),
    READ_CHANNEL("java.nio.channels.FileChannel", "open", 0, Kind.CONTENT),
    LIST_FILE("java.io.File", "list|listFiles", 0, Kind.LISTING),
    LIST_PATH("java.nio.file.Files", "newDirectoryStream", 0, Kind.LISTING),
    FIND_FILE("java.io.File", "exists|isFile|isDirectory|canRead|canExecute", 0, Kind.EXISTENCE),
    FIND_PATH("java.nio.file.Files", "exists|notExists|isRegularFile|isDirectory", 0, Kind.EXISTENCE),
    READ_VARIABLE("java.lang.System", "getenv", 0, Kind.VARIABLE),
    START_PROCESS("java.lang.ProcessImpl", "start", 0, Kind.PROCESS),
    CONNECT_SOCKET("java.net.Socket", "connect", 1, Kind.CONNECTION),
    CONNECT_CHANNEL("sun.nio.ch.SocketChannelImpl", "connect|blockingConnect", 1, Kind.CONNECTION),

    PREPARE_JUNIT_4("org.junit.runners.model.RunnerBuilder", "safeRunnerForClass", 1, Kind.TESTS),
    RUN_JUNIT_4("org.junit.runners.ParentRunner", "run", 0, Kind.TESTS),
    RUN_JUNIT_3("org.junit.internal.runners.JUnit38ClassRunner", "run", 0, Kind.TESTS),
    RUN_JUPITER("org.junit.jupiter.engine.descriptor.ClassBasedTestDescriptor", "prepare", 0, Kind.TESTS),
    RUN_OLD_JUPITER("org.junit.jupiter.engine.descriptor.ClassTestDescriptor", "prepare", 0, Kind.TESTS),
    RUN_SUITE("org.junit.platform.suite.engine.SuiteTestDescriptor", "execute", 0, Kind.TESTS);

    enum Kind { CONTENT, LISTING, EXISTENCE, VARIABLE, PROCESS, CONNECTION, TESTS }

    static final Hook[] ALL = values();

    final String className;
    final int variable;
    final Kind kind;
    private final String methods;

    Hook(String className, String methods, int variable, Kind kind) {
        this.className = className;
        this.methods = "|" + methods + "|";
        this.variable = variable;
        this.kind = kind;
    }

    /** Returns the hook in a method, or null. */
    static Hook in(String className, String method) {
        for (Hook hook : ALL) {
            if (hook.className.equals(className) && hook.methods.contains("|" + method + "|")) {
                return hook;
            }
        }
        return null;
    }

    static boolean isAnyIn(String className) {
        for (Hook hook : ALL) {
            if (hook.className.equals(className)) {
                return true;
            }
        }
        return false;
    }
}
