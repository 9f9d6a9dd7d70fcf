// Stand in for the cells that an ECP5 has at its pins.
module OFS1P3BX (input logic SCLK, PD, SP, D, output logic Q = 1'b1);
  always_ff @(posedge SCLK) if (SP) Q <= D || PD;
endmodule

module IFS1P3BX (input logic SCLK, PD, SP, D, output logic Q);
  OFS1P3BX same (.*);
endmodule

module ODDRX1F (input logic SCLK, D0, D1, output logic Q);
  assign Q = SCLK ? D0 : D1;
endmodule

module TRELLIS_IO #(parameter DIR = "BIDIR") (inout wire B, input logic I, T, output logic O);
  assign B = T ? 1'bz : I;
  assign O = B;
endmodule
