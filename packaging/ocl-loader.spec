%global debug_package %{nil}
%global settings PREFIX=%{_prefix} LIBDIR=%{_libdir} SYSCONFDIR=%{_sysconfdir}

Name:           ocl-loader
Version:        0.1.0
Release:        1%{?dist}
Summary:        OpenCL ICD loader
License:        Apache-2.0
Source0:        %{name}-%{version}.tar.gz
BuildRequires:  cargo >= 1.85, gcc, make
Provides:       ocl-icd = 2.3.5, ocl-icd%{?_isa} = 2.3.5
Conflicts:      ocl-icd, OpenCL-ICD-Loader

%description
The library that OpenCL programs link. It finds the installed drivers and
forwards each call to the right one.

%package devel
Summary:        Files for building programs against the OpenCL ICD loader
Requires:       %{name}%{?_isa} = %{version}-%{release}, opencl-headers
Provides:       ocl-icd-devel = 2.3.5
Conflicts:      ocl-icd-devel, OpenCL-ICD-Loader-devel

%description devel
The link for the linker, and the pkg-config and CMake files.

%package tools
Summary:        Commands that list, choose and test OpenCL drivers
Requires:       %{name}%{?_isa} = %{version}-%{release}

%description tools
icd-scan shows the drivers and devices that programs will find, and why others
are missing. cllayerinfo lists the layers.

%prep
%setup -q

%build
make %{settings}

%install
make install DESTDIR=%{buildroot} %{settings}

%files
%license LICENSE
%doc README.md
%{_libdir}/libOpenCL.so.1*
%{_mandir}/man7/libOpenCL.7*

%files devel
%{_libdir}/libOpenCL.so
%{_libdir}/pkgconfig/OpenCL.pc
%{_libdir}/cmake/OpenCL
%{_libdir}/cmake/OpenCLICDLoader

%files tools
%{_bindir}/icd-scan
%{_bindir}/cllayerinfo
%{_mandir}/man1/*.1*
%{_datadir}/bash-completion/completions/icd-scan
%{_datadir}/zsh/site-functions/_icd-scan
%{_datadir}/fish/vendor_completions.d/icd-scan.fish
