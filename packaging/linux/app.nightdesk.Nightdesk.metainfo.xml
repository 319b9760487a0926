<?xml version="1.0" encoding="UTF-8"?>
<component type="desktop-application">
  <id>app.nightdesk.Nightdesk</id>
  <name>Nightdesk</name>
  <summary>Reminders, scripts and AI jobs on a schedule</summary>
  <metadata_license>CC0-1.0</metadata_license>
  <project_license>MIT</project_license>
  <description>
    <p>
      Nightdesk runs reminders, sandboxed scripts and AI-agent jobs on a schedule, on your own computer.
      Every due run is on record, a job reaches only what you granted it, and results stay local.
    </p>
  </description>
  <launchable type="desktop-id">nightdesk.desktop</launchable>
  <provides><binary>nightdesk</binary><binary>nightdesk-app</binary></provides>
  <content_rating type="oars-1.1"/>
  <releases><release version="@VERSION@" date="@DATE@"/></releases>
</component>
