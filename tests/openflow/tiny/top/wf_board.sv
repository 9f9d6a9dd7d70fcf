module wf_board (
    input  logic clk,
    input  logic rx,
    input  logic held_esp32_l2,
    input  logic held_esp32_f1,
    output logic tx
);
  logic [1:0] address;
  logic [31:0] identity;
  logic mixed;

  wf_core u_core (.ap_clk(clk), .in(rx), .out(mixed));
  wf_rom #(.WIDTH(32), .DEPTH(4), .FILE("identity.mem")) u_identity (clk, 1'b1, address, identity);

  always_ff @(posedge clk) begin
    address <= {address[0], rx};
    tx <= ^{mixed, identity};
  end
endmodule
