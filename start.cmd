@echo off
rem Set up if need be, then run the band with sound. ".\start.cmd demo" runs any other subcommand.
setlocal
set "root=%~dp0"
set "venv=%root%.venv"
set "PATH=%venv%\fluidsynth\bin;%venv%\Library\bin;%PATH%"
set "first=%~1-"
set "run="
if "%first:~0,1%"=="-" set "run=run --sound auto --stage on --download"

call :find_python
if errorlevel 1 call :make_environment
if errorlevel 1 goto failed
"%python%" -I "%root%.ci\install_windows.py" %1
if errorlevel 1 goto failed
"%python%" -P -m sideman_clients %run% %*
if errorlevel 1 goto failed
exit /b 0

:failed
set "status=%errorlevel%"
rem After a double click, the window would close on the message.
if "%~1"=="" pause
exit /b %status%

:find_python
set "python=%venv%\Scripts\python.exe"
if exist "%venv%\conda-meta" set "python=%venv%\python.exe"
if not exist "%python%" exit /b 1
"%python%" -I -c "import pip" 2>nul
exit /b %errorlevel%

:make_environment
if exist "%venv%" rmdir /s /q "%venv%"
rem The wheels and micromamba need Microsoft's C++ runtime.
if not exist "%SystemRoot%\System32\msvcp140.dll" winget install --exact --source winget --id Microsoft.VCRedist.2015+.x64
call :make_venv py -3.12
if errorlevel 1 call :make_venv py -3.11
if errorlevel 1 call :make_venv python
if errorlevel 1 call :make_conda_environment
if errorlevel 1 exit /b 1
call :find_python
exit /b %errorlevel%

:make_venv
rem Only these two have wheels of the synth that plays if FluidSynth cannot be downloaded.
%* -c "import sys, sysconfig; sys.exit(sys.version_info[:2] not in [(3, 11), (3, 12)] or sysconfig.get_platform() != 'win-amd64')" >nul 2>nul
if errorlevel 1 exit /b 1
%* -m venv "%venv%"
exit /b %errorlevel%

:make_conda_environment
echo Installing python=3.12 from conda-forge in .venv 1>&2
set "work=%root%.venv-download"
if not exist "%work%" mkdir "%work%"
pushd "%work%"
call :run_micromamba
set "status=%errorlevel%"
popd
rmdir /s /q "%work%"
if not "%status%"=="0" echo That failed. Install Python 3.12 from python.org, and try again. 1>&2
exit /b %status%

:run_micromamba
curl -fsSL -o archive https://conda.anaconda.org/conda-forge/win-64/micromamba-2.5.0-1.tar.bz2
if errorlevel 1 exit /b 1
certutil -hashfile archive SHA256 >checksum
set "matches="
for /f %%h in (checksum) do if "%%h"=="01a89be3d83786b1258ff388f70e641b036852f7cac0a0f6fd051889f21962ea" set "matches=1"
if not defined matches exit /b 1
tar -xf archive Library/bin/micromamba.exe
if errorlevel 1 exit /b 1
Library\bin\micromamba.exe create --quiet --yes --root-prefix "%work%" --prefix "%venv%" --always-copy --override-channels --channel conda-forge pip python=3.12
exit /b %errorlevel%
