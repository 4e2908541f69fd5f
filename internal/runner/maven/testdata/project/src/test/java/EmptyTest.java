/** Surefire downloads its support for JUnit only when there is a test to run. */
public class EmptyTest {
    @org.junit.Test
    public void passes() {}
}
