# Windows. The import library comes from the generated list, which has x86's stdcall suffixes.

.PHONY: windows windows-x86

windows:
	$(CARGO) build --release --target x86_64-pc-windows-gnu -p ocl-loader -p ocl-loader-tools -p mock
	x86_64-w64-mingw32-dlltool -d loader/link/generated/OpenCL.def -l $(TARGET)/x86_64-pc-windows-gnu/release/libOpenCL.a

windows-x86:
	$(CARGO) build --release --target i686-pc-windows-gnu -p ocl-loader
	i686-w64-mingw32-dlltool -k -d loader/link/generated/OpenCL-x86.def -l $(TARGET)/i686-pc-windows-gnu/release/libOpenCL.a
