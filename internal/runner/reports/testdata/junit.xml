<?xml version="1.0" encoding="UTF-8"?>
<!-- Each suite is written as one kind of runner would write it. The totals are wrong on purpose. -->
<testsuites tests="99" failures="0">
  <testsuite name="shop.CartTest">
    <properties><property name="user" value="ann"/></properties>
    <testcase classname="shop.CartTest" name="adds" time="0.5">
      <system-out><![CDATA[<testcase name="only output"/>]]></system-out>
    </testcase>
    <testcase classname="shop.CartTest" name="removes" time="1,5"><error message="1 > 0">trace</error></testcase>
    <testcase classname="shop.CartTest" name="pays"><skipped/></testcase>
    <testcase classname="shop.CartTest" name="flaky"><flakyError/><flakyFailure/></testcase>
    <testcase classname="shop.CartTest" name="broken"><failure/><rerunFailure/></testcase>
  </testsuite>
  <testsuite name="outer">
    <testsuite name="inner"><testcase name="nested"/></testsuite>
  </testsuite>
  <testsuite name="ctest">
    <testcase name="not built" status="notrun"><skipped message="Unable to find executable"/></testcase>
    <testcase name="skips itself" status="notrun"><skipped message="SKIP_RETURN_CODE=77"/></testcase>
    <testcase name="switched off" status="disabled"/>
    <testcase name="fails" status="fail"/>
  </testsuite>
  <testsuite name="does not load"><error message="syntax error"/></testsuite>
  <testsuite name="m/gotestsum"><testcase classname="" name="TestMain"><failure/></testcase></testsuite>
</testsuites>
