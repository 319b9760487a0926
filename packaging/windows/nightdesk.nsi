; A per-user installer. /S is silent, /LOGIN also starts the app at login, and /D=FOLDER chooses the place.
!ifdef NSIS_WIN32_MAKENSIS
  Unicode true
!else
  Target amd64-unicode
!endif
!include MUI2.nsh
!include FileFunc.nsh
!include Sections.nsh

!define REGISTERED "Software\Microsoft\Windows\CurrentVersion\Uninstall\Nightdesk"
!define STEP '"$INSTDIR\nightdesk-python.exe" -I "$INSTDIR\_internal\setup_steps.py"'

Name "Nightdesk"
OutFile "${TARGET}"
RequestExecutionLevel user
ManifestDPIAware true
SetCompressor /SOLID lzma
InstallDir "$LOCALAPPDATA\Programs\Nightdesk"
InstallDirRegKey HKCU "${REGISTERED}" InstallLocation

!define MUI_ICON "${STAGE}/nightdesk.ico"
!define MUI_COMPONENTSPAGE_NODESC
!define MUI_FINISHPAGE_RUN "$INSTDIR\nightdesk-app.exe"
!insertmacro MUI_PAGE_COMPONENTS
!insertmacro MUI_PAGE_INSTFILES
!insertmacro MUI_PAGE_FINISH
!insertmacro MUI_UNPAGE_CONFIRM
!insertmacro MUI_UNPAGE_INSTFILES
!insertmacro MUI_LANGUAGE English

Section "Nightdesk"
  SectionIn RO
  StrCpy $1 0
  ${If} ${FileExists} "$INSTDIR\_internal\setup_steps.py"
    DetailPrint "Waiting for running jobs to finish"
    nsExec::Exec '${STEP} stop'
    Pop $1
    RMDir /r "$INSTDIR\_internal"
  ${EndIf}
  SetOutPath "$INSTDIR"
  File /r "${STAGE}/nightdesk/*"
  WriteUninstaller "$INSTDIR\uninstall.exe"
  CreateShortcut "$SMPROGRAMS\Nightdesk.lnk" "$INSTDIR\nightdesk-app.exe"
  WriteRegStr HKCU "${REGISTERED}" DisplayName "Nightdesk"
  WriteRegStr HKCU "${REGISTERED}" DisplayVersion "${VERSION}"
  WriteRegStr HKCU "${REGISTERED}" DisplayIcon "$INSTDIR\nightdesk-app.exe"
  WriteRegStr HKCU "${REGISTERED}" InstallLocation "$INSTDIR"
  WriteRegStr HKCU "${REGISTERED}" UninstallString '"$INSTDIR\uninstall.exe"'
  WriteRegStr HKCU "${REGISTERED}" QuietUninstallString '"$INSTDIR\uninstall.exe" /S'
  WriteRegDWORD HKCU "${REGISTERED}" NoModify 1
  WriteRegDWORD HKCU "${REGISTERED}" NoRepair 1
  nsExec::Exec '${STEP} installed $1'
  Pop $0
  SendMessage ${HWND_BROADCAST} ${WM_SETTINGCHANGE} 0 "STR:Environment" /TIMEOUT=2000
SectionEnd

Section /o "Start in the tray when I log in" AT_LOGIN
  nsExec::Exec '"$INSTDIR\nightdesk.exe" settings --start-at-login'
  Pop $0
SectionEnd

Function .onInit
  ${GetParameters} $0
  ClearErrors
  ${GetOptions} $0 "/LOGIN" $1
  ${IfNot} ${Errors}
    !insertmacro SelectSection ${AT_LOGIN}
  ${EndIf}
FunctionEnd

; Only what was installed is deleted. The data folder and the keys stay.
Section "Uninstall"
  DetailPrint "Waiting for running jobs to finish"
  nsExec::Exec '${STEP} remove'
  Pop $0
  RMDir /r "$INSTDIR\_internal"
  Delete "$INSTDIR\nightdesk*.exe"
  Delete "$INSTDIR\uninstall.exe"
  RMDir "$INSTDIR"
  Delete "$SMPROGRAMS\Nightdesk.lnk"
  DeleteRegKey HKCU "${REGISTERED}"
  SendMessage ${HWND_BROADCAST} ${WM_SETTINGCHANGE} 0 "STR:Environment" /TIMEOUT=2000
SectionEnd
