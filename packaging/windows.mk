# Cross builds for Windows, with mingw. docs/windows.md describes them.

.PHONY: windows windows-x86 dist-windows

WINDOWS_TOOLS := -p icd-scan -p ocl-debug-layer
WINDOWS_DIST := ocl-loader-$(VERSION)-windows
WINDOWS_STAGE := $(TARGET)/$(WINDOWS_DIST)
WINDOWS_FILES := OpenCL.dll ocl_debug_layer.dll icd-scan.exe cllayerinfo.exe
# mingw's start-up code is linked into each file.
MINGW_LICENCE ?= /usr/share/doc/mingw-w64-common/copyright
windows_release = $(TARGET)/$(1)-pc-windows-gnu/release

# The import libraries come from the generated lists, since only those have x86's stdcall suffixes.
WINDOWS_IMPORTS := $(call windows_release,%)/import
WINDOWS_EXPORTS = loader/link/generated/OpenCL$(if $(filter i686,$*),-x86).def

.PRECIOUS: $(WINDOWS_IMPORTS)/libOpenCL.a $(WINDOWS_IMPORTS)/OpenCL.lib

$(WINDOWS_IMPORTS)/libOpenCL.a: $(wildcard loader/link/generated/*.def)
	mkdir -p $(@D)
	$*-w64-mingw32-dlltool -k -d $(WINDOWS_EXPORTS) --temp-prefix $@. -l $@

# Microsoft's linker needs its own format, which GNU's dlltool does not write.
$(WINDOWS_IMPORTS)/OpenCL.lib: $(wildcard loader/link/generated/*.def)
	mkdir -p $(@D)
	llvm-dlltool -k -m $(if $(filter i686,$*),i386,i386:x86-64) -d $(WINDOWS_EXPORTS) -l $@

# build_windows ARCHITECTURE,PROFILE,PACKAGES. Cargo leaves a static library under the import library's name.
define build_windows
$(CARGO) build --release --target $(1)-pc-windows-gnu -p ocl-loader
cp --remove-destination $< $(call windows_release,$(1))/libOpenCL.a
$(if $(3),$(call build,$(call windows_release,$(1)),$(2),--target $(1)-pc-windows-gnu $(3)))
endef

windows: $(call windows_release,x86_64)/import/libOpenCL.a
	$(call build_windows,x86_64,tools,$(WINDOWS_TOOLS))

windows-x86: $(call windows_release,i686)/import/libOpenCL.a
	$(call build_windows,i686,tools,$(WINDOWS_TOOLS))

# stage_windows ARCHITECTURE,FOLDER
define stage_windows
install -d $(WINDOWS_STAGE)/$(2)/lib
install -s --strip-program=$(1)-w64-mingw32-strip \
    $(addprefix $(call windows_release,$(1))/,$(WINDOWS_FILES)) $(WINDOWS_STAGE)/$(2)
install -m 644 $(addprefix $(call windows_release,$(1))/import/,libOpenCL.a OpenCL.lib) $(WINDOWS_STAGE)/$(2)/lib
endef

dist-windows: windows windows-x86 $(patsubst %,$(WINDOWS_IMPORTS)/OpenCL.lib,x86_64 i686)
	rm -rf $(WINDOWS_STAGE) $(WINDOWS_STAGE).zip
	$(call stage_windows,x86_64,x64)
	$(call stage_windows,i686,x86)
	install -m 644 README.md CHANGELOG.md $(WINDOWS_STAGE)
	install -D -m 644 -t $(WINDOWS_STAGE)/docs docs/*.md
	install -D -m 644 LICENSE $(WINDOWS_STAGE)/licences/LICENSE.txt
	install -m 644 packaging/generated/licences/windows.txt $(WINDOWS_STAGE)/licences/THIRD-PARTY.txt
	install -m 644 $(MINGW_LICENCE) $(WINDOWS_STAGE)/licences/MINGW-RUNTIME.txt
	cd $(TARGET) && find $(WINDOWS_DIST) -type f | LC_ALL=C sort | zip -q -X -9 -@ $(WINDOWS_DIST).zip
	rm -rf $(WINDOWS_STAGE)
	@echo $(WINDOWS_STAGE).zip

include tests/windows/tests.mk
