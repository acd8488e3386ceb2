# The fake Windows and the programs that the Windows scenarios run, in each target's folder `tests`.

.PHONY: windows-tests windows-tests-x86 windows-tests-msvc test-windows

WINDOWS_TEST_FILES := bcryptprimitives.dll dxgi.dll platforms.exe kernel.exe every_slot.exe unload.exe late_caller.dll \
    late_host.exe spawning_driver.dll stand_in.dll needy.dll bystander.exe
WINDOWS_TESTS := $(call windows_release,%)/tests
WINDOWS_TEST_CC = $*-w64-mingw32-gcc -Wall -Werror -static-libgcc -Wl,--kill-at,--enable-stdcall-fixup -o $@ \
    -I$(@D)/include -Itests/programs -DCL_TARGET_OPENCL_VERSION=300 -DCL_USE_DEPRECATED_OPENCL_1_1_APIS

WINDOWS_TEST_PROFILE := $(if $(OCL_TEST_SHIPPED),tools,dev)

windows-tests: $(addprefix $(call windows_release,x86_64)/,import/libOpenCL.a $(WINDOWS_TEST_FILES:%=tests/%))
	$(call build_windows,x86_64,$(WINDOWS_TEST_PROFILE),$(WINDOWS_TOOLS) -p mock)

windows-tests-x86: $(addprefix $(call windows_release,i686)/,import/libOpenCL.a $(WINDOWS_TEST_FILES:%=tests/%))
	$(call build_windows,i686,$(WINDOWS_TEST_PROFILE),$(WINDOWS_TOOLS) -p mock)

# Everything, the slow scenarios too. It takes root.
test-windows:
	tests/windows/install intel wine-10
	OCL_TEST_SLOW=1 $(CARGO) test --workspace --test cross windows::

.PRECIOUS: $(WINDOWS_TESTS)/include

# OpenCL's headers, without the rest of this machine's.
$(WINDOWS_TESTS)/include:
	mkdir -p $@
	ln -s /usr/include/CL $@/CL

$(WINDOWS_TESTS)/bcryptprimitives.dll: $(wildcard tests/windows/fake/*) | $(WINDOWS_TESTS)/include
	$(WINDOWS_TEST_CC) -shared $(filter %.c %.def,$^) -lntdll

$(WINDOWS_TESTS)/dxgi.dll: tests/windows/dxgi.c $(WINDOWS_TESTS)/bcryptprimitives.dll
	$(WINDOWS_TEST_CC) -shared $^

# This one opens OpenCL.dll at its first call, so that the fake is in place by then.
$(WINDOWS_TESTS)/platforms.exe: tests/windows/programs/platforms.c $(WINDOWS_TESTS)/bcryptprimitives.dll
	$*-w64-mingw32-dlltool -k -d $(WINDOWS_EXPORTS) --temp-prefix $@. --output-delaylib $(@D)/libdelayed.a
	$(WINDOWS_TEST_CC) $^ $(@D)/libdelayed.a

$(WINDOWS_TESTS)/kernel.exe: tests/windows/programs/kernel.c $(WINDOWS_IMPORTS)/OpenCL.lib \
    $(WINDOWS_TESTS)/bcryptprimitives.dll
	$(WINDOWS_TEST_CC) $^

$(WINDOWS_TESTS)/every_slot.exe: tests/programs/every_slot.c $(WINDOWS_IMPORTS)/libOpenCL.a | $(WINDOWS_TESTS)/include
	$(WINDOWS_TEST_CC) $^

$(WINDOWS_TESTS)/unload.exe: tests/programs/unload.c | $(WINDOWS_TESTS)/include
	$(WINDOWS_TEST_CC) $^

$(WINDOWS_TESTS)/late_caller.dll: tests/windows/programs/late_caller.c | $(WINDOWS_TESTS)/include
	$(WINDOWS_TEST_CC) -shared $^

$(WINDOWS_TESTS)/late_host.exe: tests/windows/programs/late_host.c $(WINDOWS_TESTS)/late_caller.dll
	$(WINDOWS_TEST_CC) $^

# Any DLL that imports another will do.
$(WINDOWS_TESTS)/needy.dll: tests/windows/programs/late_host.c $(WINDOWS_TESTS)/late_caller.dll
	$(WINDOWS_TEST_CC) -shared $^

$(WINDOWS_TESTS)/spawning_driver.dll: tests/windows/programs/spawning_driver.c | $(WINDOWS_TESTS)/include
	$(WINDOWS_TEST_CC) -shared $^

$(WINDOWS_TESTS)/bystander.exe: tests/windows/programs/bystander.c | $(WINDOWS_TESTS)/include
	$(WINDOWS_TEST_CC) $^

$(WINDOWS_TESTS)/stand_in.dll: tests/windows/programs/stand_in.c | $(WINDOWS_TESTS)/include
	$(WINDOWS_TEST_CC) -shared $^

# The MSVC target, linked without Microsoft's files: mingw's import libraries under their names, and a stand-in for the
# static C runtime. There is no msvcrt.lib, so a build that wants the redistributable fails.
MSVC_LIBRARIES := $(abspath $(TARGET))/x86_64-pc-windows-msvc/stand-ins
mingw_library = $$(x86_64-w64-mingw32-gcc -print-file-name=lib$(1).a)

windows-tests-msvc: $(MSVC_LIBRARIES)/libcmt.lib
	LIB=$(MSVC_LIBRARIES) CARGO_TARGET_X86_64_PC_WINDOWS_MSVC_LINKER=rust-lld \
	    $(CARGO) build --release --target x86_64-pc-windows-msvc -p ocl-loader $(WINDOWS_TOOLS)

$(MSVC_LIBRARIES)/libcmt.lib: $(wildcard tests/windows/msvc/*.c)
	mkdir -p $(@D)
	cd $(@D) && x86_64-w64-mingw32-gcc -Wall -Werror -O -c $(abspath $^)
	for name in kernel32 ntdll advapi32 userenv ws2_32 dbghelp bcrypt; do \
	    ln -sf $(call mingw_library,$$name) $(@D)/$$name.lib; \
	done
	llvm-lib /out:$(@D)/legacy_stdio_definitions.lib /llvmlibempty
	llvm-lib /out:$@ $(@D)/*.o $(call mingw_library,msvcrt-os) $(call mingw_library,mingwex)
