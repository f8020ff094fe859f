# Each folder may use only those before it.
foreach(folder core math scene capture interchange backend render train synth api scenetool)
  add_subdirectory(${folder})
endforeach()
