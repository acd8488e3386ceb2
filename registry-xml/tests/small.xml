<?xml version="1.0" encoding="UTF-8"?>
<!-- A small registry in the format of cl.xml, with one example of each shape. -->
<registry>
  <types>
    <type category="basetype" name="void"/>
    <type category="basetype" name="char"/>
    <type category="basetype" name="int32_t"/>
    <type category="basetype" name="uint32_t"/>
    <type category="include" name="IWidget"/>
    <type category="define">typedef <type>int32_t</type> <name>cl_int</name> __attribute__((aligned(4)));</type>
    <type category="define">typedef <type>uint32_t</type> <name>cl_uint</name>;</type>
    <type category="define">typedef <type>cl_uint</type> <name>cl_colour</name>;</type>
    <type category="define">typedef struct _cl_context * <name>cl_context</name>;</type>
    <type category="define" name="CL_ICD2_TAG_KHR">
#if SMALL
#define CL_ICD2_TAG_KHR ((intptr_t)0x32)
#else
#define CL_ICD2_TAG_KHR ((intptr_t)0x64)
#endif
    </type>
    <type category="struct" name="cl_label">
      <member><type>char</type> <name>text</name>[<enum>CL_LABEL_SIZE</enum>]</member>
      <member>union { cl_context owner; cl_context parent; }</member>
    </type>
  </types>
  <enums name="ErrorCodes.0"><enum value="-34" name="CL_INVALID_CONTEXT"/></enums>
  <enums name="Sizes"><enum value="0x10" name="CL_LABEL_SIZE"/></enums>
  <enums name="cl_colour"><enum bitpos="2" name="CL_RED"/><enum value="CL_RED" name="CL_DEFAULT_COLOUR"/></enums>
  <commands>
    <command>
      <proto><type>cl_int</type> <name>clPaint</name></proto>
      <param><type>cl_context</type> <name>context</name></param>
      <param>const <type>char</type>** <name>names</name></param>
      <param><type>void</type>* <name>brushes</name>[]</param>
      <param>void (CL_CALLBACK* <name>done</name>)(const char* why, void *)</param>
    </command>
    <command>
      <proto><type>cl_context</type> <name>clSplit</name></proto>
      <param><type>cl_context</type> <name>context</name></param>
      <param>const <type>cl_label</type>* <name>label</name></param>
      <param><type>cl_int</type>* <name>errcode_ret</name></param>
    </command>
    <command>
      <proto><type>void</type> <name>clShareKHR</name></proto>
      <param><type>cl_context</type> <name>context</name></param>
      <param><type>IWidget</type>* <name>widget</name></param>
    </command>
  </commands>
  <feature name="CL_VERSION_1_0" number="1.0">
    <require comment="Error codes"><enum name="CL_INVALID_CONTEXT"/></require>
    <require comment="Size Constants"><enum name="CL_LABEL_SIZE"/></require>
    <require comment="cl_colour - bitfield"><enum name="CL_RED"/><enum name="CL_DEFAULT_COLOUR"/></require>
    <require><command name="clPaint"/></require>
  </feature>
  <feature name="CL_VERSION_1_1" number="1.1"><require><command name="clSplit"/></require></feature>
  <extensions>
    <extension name="cl_khr_share" revision="0.9.0" experimental="true">
      <require condition="defined(CL_VERSION_1_1)"><command name="clShareKHR"/></require>
    </extension>
  </extensions>
</registry>
