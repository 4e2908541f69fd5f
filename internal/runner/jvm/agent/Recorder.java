package cisave;

import java.io.File;
import java.io.IOException;
import java.lang.reflect.Method;
import java.net.InetSocketAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;

/**
 * Records what each test class uses, and writes that when the JVM ends. recording.go describes the log.
 *
 * <p>A method reports itself only at its first entry since the last test class, or static initialiser, has begun.
 */
public final class Recorder {
    /** A method's number is passed in two parts, since one instruction cannot hold it. */
    static final int PAGE = 1 << 10;
    private static final String SESSION = "session";

    private static final boolean[] entered = new boolean[PAGE * PAGE];
    private static final Object lock = new Object();
    /** Recording uses methods that are themselves observed. */
    private static final ThreadLocal<Boolean> isBusy = new ThreadLocal<>();
    /** The source of each class of the project's. */
    private static final Map<String, String> sources = new ConcurrentHashMap<>();

    // The lock guards all of these.
    private static final List<String> methods = new ArrayList<>();
    private static final Set<Integer> initialisers = new HashSet<>();
    private static final Map<String, Set<String>> uses = new HashMap<>();
    /** The classes that are at work, a suite before its members. A runner that has no class has null. */
    private static final List<Class<?>> running = new ArrayList<>();
    private static final Map<String, Long> nanoseconds = new HashMap<>();
    private static long lastChange;
    private static Thread testThread;
    private static boolean isParallel;
    private static String rootPrefix;

    private Recorder() {}

    static void start(Path root, Path folder) {
        rootPrefix = root + File.separator;
        Runtime.getRuntime().addShutdownHook(new Thread() {
            @Override
            public void run() {
                isBusy.set(true);
                writeLog(folder);
            }
        });
    }

    static void addClass(String className, String source) {
        sources.put(className, source);
    }

    static int addMethod(String source, int line, boolean isInitialiser) throws IllegalStateException {
        synchronized (lock) {
            if (methods.size() == entered.length) {
                throw new IllegalStateException("there are too many methods");
            }
            if (isInitialiser) {
                initialisers.add(methods.size());
            }
            methods.add("method\t" + line + "\t" + source);
            return methods.size() - 1;
        }
    }

    static void noteProblem(String text) {
        synchronized (lock) {
            add(SESSION, "problem\t\t" + text);
        }
    }

    /** Each method of the project's calls this first. */
    public static void enter(int page, int place) {
        if (!entered[page * PAGE + place]) {
            enterFirst(page * PAGE + place);
        }
    }

    private static void enterFirst(int number) {
        StackTraceElement[] stack = new Throwable().getStackTrace();
        synchronized (lock) {
            if (initialisers.contains(number)) {
                forgetEntries();
            }
            entered[number] = true;
            charge(methods.get(number), stack);
        }
    }

    /** Each {@link Hook} calls this first. */
    public static void observe(Object subject, int number) {
        if (isBusy.get() != null) {
            return;
        }
        isBusy.set(true);
        try {
            observe(Hook.ALL[number].kind, subject);
        } catch (ReflectiveOperationException | RuntimeException fault) {
            noteProblem("cisave's agent failed: " + fault);
        } finally {
            isBusy.remove();
        }
    }

    private static void observe(Hook.Kind kind, Object subject) throws ReflectiveOperationException {
        if (kind == Hook.Kind.TESTS) {
            begin(classOf(subject), new Throwable().getStackTrace());
            return;
        }
        String use = describe(kind, subject);
        if (use == null) {
            return;
        }
        StackTraceElement[] stack = new Throwable().getStackTrace();
        synchronized (lock) {
            // A client may connect on threads of its own. The build tool's own threads start processes and read files.
            boolean isForTests = kind == Hook.Kind.CONNECTION || Thread.currentThread() == testThread;
            if (((isForTests && testThread != null) || outermostOwn(stack) >= 0) && !isLoadingClass(stack)) {
                charge(use, stack);
            }
        }
    }

    /** Returns null for what cannot matter. */
    private static String describe(Hook.Kind kind, Object subject) {
        switch (kind) {
            case PROCESS:
                return "outside\t\t";
            case VARIABLE:
                return "setting\t\t" + subject;
            case CONNECTION:
                if (!(subject instanceof InetSocketAddress)) {
                    return "outside\t\t";
                }
                InetSocketAddress address = (InetSocketAddress) subject;
                return "connection\t" + address.getPort() + "\t" + address.getHostString();
            default:
                boolean isPath = subject instanceof String || subject instanceof File || subject instanceof Path;
                String file = isPath ? new File(subject.toString()).getAbsolutePath() : "";
                boolean isInProject = (file + File.separator).startsWith(rootPrefix);
                return isInProject ? kind.name().toLowerCase(Locale.ROOT) + "\t\t" + file : null;
        }
    }

    private static boolean isLoadingClass(StackTraceElement[] stack) {
        for (StackTraceElement frame : stack) {
            if (frame.getMethodName().equals("loadClass")) {
                return true;
            }
        }
        return false;
    }

    /** Takes a class, one of JUnit 4's runners, or one of JUnit 5's descriptors. */
    private static Class<?> classOf(Object subject) throws ReflectiveOperationException {
        if (subject == null || subject instanceof Class) {
            return (Class<?>) subject;
        }
        if (subject.getClass().getName().matches("org\\.junit\\.(jupiter|platform)\\..*")) {
            return (Class<?>) call(call(call(subject, "getSource"), "get"), "getJavaClass");
        }
        return (Class<?>) call(call(subject, "getDescription"), "getTestClass");
    }

    private static Object call(Object receiver, String name) throws ReflectiveOperationException {
        Method method = receiver.getClass().getMethod(name);
        try {
            return method.invoke(receiver);
        } catch (IllegalAccessException hidden) {
            method.setAccessible(true);
            return method.invoke(receiver);
        }
    }

    private static void begin(Class<?> tests, StackTraceElement[] stack) {
        int suitesAround = -1;
        for (StackTraceElement frame : stack) {
            Hook hook = Hook.in(frame.getClassName(), frame.getMethodName());
            suitesAround += hook != null && hook.kind == Hook.Kind.TESTS ? 1 : 0;
        }
        synchronized (lock) {
            addTime();
            // Nothing shows when a class has ended, so of those that run side by side each is charged for the rest.
            isParallel |= testThread != null && testThread != Thread.currentThread() && testThread.isAlive();
            testThread = Thread.currentThread();
            while (!isParallel && running.size() > Math.max(suitesAround, 0)) {
                running.remove(running.size() - 1);
            }
            running.add(tests);
            forgetEntries();
            for (String scope : runningScopes()) {
                add(scope, "began\t\t");
            }
        }
    }

    private static void forgetEntries() {
        Arrays.fill(entered, 0, methods.size(), false);
    }

    private static void addTime() {
        long now = System.nanoTime();
        List<String> scopes = runningScopes();
        if (!scopes.isEmpty()) {
            String innermost = scopes.get(scopes.size() - 1);
            nanoseconds.put(innermost, nanoseconds.getOrDefault(innermost, 0L) + now - lastChange);
        }
        lastChange = now;
    }

    private static List<String> runningScopes() {
        List<String> scopes = new ArrayList<>();
        for (Class<?> tests : running) {
            String source = tests == null ? null : sources.get(tests.getName());
            if (source != null) {
                scopes.add("tests\t\t" + source);
            }
        }
        return scopes;
    }

    /** Notes a use for the running tests, and for whatever may keep its result for later ones. */
    private static void charge(String use, StackTraceElement[] stack) {
        List<String> scopes = runningScopes();
        if (scopes.isEmpty() || isForFramework(stack)) {
            scopes.add(SESSION);
        }
        for (StackTraceElement frame : stack) {
            String source = frame.getMethodName().equals("<clinit>") ? sources.get(frame.getClassName()) : null;
            if (source != null) {
                scopes.add("initialiser\t" + frame.getLineNumber() + "\t" + source);
            }
        }
        for (String scope : scopes) {
            add(scope, use);
        }
    }

    private static void add(String scope, String use) {
        if (!uses.containsKey(scope)) {
            uses.put(scope, new HashSet<String>());
        }
        uses.get(scope).add(use);
    }

    private static int outermostOwn(StackTraceElement[] stack) {
        int outermost = stack.length - 1;
        while (outermost >= 0 && !sources.containsKey(stack[outermost].getClassName())) {
            outermost--;
        }
        return outermost;
    }

    /**
     * Reports whether something else than JUnit has called the project's code, and not for a test's own method.
     * That is how Spring sets up an application, which it then keeps for other classes.
     */
    private static boolean isForFramework(StackTraceElement[] stack) {
        int outermost = outermostOwn(stack);
        if (outermost < 0 || Thread.currentThread() != testThread || isOfTests(stack[outermost].getClassName())) {
            return false;
        }
        // What a static initialiser does is charged to its class, whoever has set it off.
        if (stack[outermost].getMethodName().equals("<clinit>")) {
            return false;
        }
        for (int i = outermost + 1; i < stack.length; i++) {
            String caller = stack[i].getClassName();
            if (!caller.startsWith("java.") && !caller.startsWith("jdk.") && !caller.startsWith("sun.")) {
                return !caller.startsWith("org.junit.") && !caller.startsWith("junit.");
            }
        }
        return false;
    }

    private static boolean isOfTests(String className) {
        for (Class<?> tests : running) {
            for (Class<?> type = tests; type != null; type = type.getSuperclass()) {
                if (type.getName().equals(className)) {
                    return true;
                }
            }
        }
        return false;
    }

    private static void writeLog(Path folder) {
        List<String> lines = new ArrayList<>();
        synchronized (lock) {
            addTime();
            for (Map.Entry<String, Long> time : nanoseconds.entrySet()) {
                add(time.getKey(), "milliseconds\t" + time.getValue() / 1_000_000 + "\t");
            }
            for (Map.Entry<String, Set<String>> scope : uses.entrySet()) {
                lines.add(scope.getKey());
                for (String use : scope.getValue()) {
                    lines.add(use.replace('\n', ' '));
                }
            }
        }
        try {
            Path draft = Files.write(Files.createTempFile(folder, "log-", ".part"), lines);
            Files.move(draft, folder.resolve(draft.getFileName() + ".txt"), StandardCopyOption.ATOMIC_MOVE);
        } catch (IOException fault) {
            // A fault here must not fail the tests. Those of this JVM have no trace, and so they run.
        }
    }
}
